import { useEffect, useRef, useState } from 'preact/hooks';
import type { LedgerClient } from '#client';
import { describeScope, type BundleSummary, type RecordQuery } from '#evidence';
import { Banner, counted, legible } from '#view';
import { fetchBundle } from '../evidence/fetch-bundle.js';
import { Busy, Failure } from '../feedback.js';
import { saveFile } from '../save-file.js';

const FILE_NAME = 'bundle.ndjson';

type State = { percent?: number } | { error: Error } | { saved: BundleSummary };

/** Saves a bundle once it has been checked. `query` is called at the press, with the button's form if it has one. */
export function ExportButton({
  ledger,
  query,
}: {
  ledger: LedgerClient;
  query: (form: HTMLFormElement | null) => RecordQuery;
}) {
  const [state, setState] = useState<State>();
  const running = useRef<AbortController>();
  useEffect(() => () => running.current?.abort(), []);
  const isBusy = state !== undefined && !('error' in state || 'saved' in state);

  async function save(form: HTMLFormElement | null) {
    // A date that is half filled in has no value, and would silently drop out of the selection.
    if (form?.reportValidity() === false) return;
    const { signal } = (running.current = new AbortController());
    const show = (next: State) => void (signal.aborted || setState(next));
    show({});
    try {
      const task = { signal, maxLines: Infinity, onProgress: (percent: number) => show({ percent }) };
      const { file, report } = await fetchBundle(ledger, query(form), task);
      signal.throwIfAborted();
      saveFile(file, FILE_NAME);
      show({ saved: report.summary });
    } catch (error) {
      const { message, code } = error as Error & { code?: unknown };
      show({ error: Object.assign(new Error(`nothing was saved: ${message}`), { code }) });
    }
  }
  function cancel() {
    running.current?.abort();
    setState(undefined);
  }

  return (
    <>
      <button
        type="button"
        onClick={({ currentTarget }) => (isBusy ? cancel() : void save(currentTarget.form))}
      >
        {isBusy ? 'Cancel the export' : 'Export bundle'}
      </button>
      {state &&
        ('error' in state ? (
          <Failure {...state} />
        ) : 'saved' in state ? (
          <Saved {...state} />
        ) : (
          <Busy {...state} />
        ))}
    </>
  );
}

function Saved({ saved }: { saved: BundleSummary }) {
  const { filters, period } = describeScope(saved);
  return (
    <Banner tone={saved.selected === 0 ? 'unsure' : 'plain'}>
      <p>
        Saved {FILE_NAME}, whole and authentic. It selects {counted(saved.selected, 'record')}. Filters:{' '}
        {legible(filters, 4000)}. Period: {period}.
      </p>
    </Banner>
  );
}
