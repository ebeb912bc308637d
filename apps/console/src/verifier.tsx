import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { KeyFollower, type BundleReport, type RotationStore, type Trust } from '#evidence';
import { parseVerifierKey } from '#tlog';
import { Badge, Dossier, legible, Report, Table, verdictOf, type Checked } from '#view';
import { checkBundle } from './evidence/check-bundle.js';
import { Busy, Failure } from './feedback.js';
import { submitting } from './form-fields.js';

type Outcome =
  { percent?: number } | { error: Error } | { report: BundleReport; dossier: Dossier; checked: Checked };
type Result = { name: string } & Outcome;

/** Checks the files that the reader chooses. The console and the offline page share it, and it makes no request. */
export function Verifier({
  verify,
  pinnedKey = '',
  rotations,
}: {
  verify: Trust['verify'];
  pinnedKey?: string;
  rotations?: RotationStore;
}) {
  const [results, setResults] = useState<Result[]>([]);
  const [error, setError] = useState<Error>();
  const input = useRef<HTMLInputElement>(null);
  const running = useRef<AbortController>();
  useEffect(() => () => running.current?.abort(), []);

  /** A result is shown only for the files, the key and the options that are in the form now. */
  function reset() {
    running.current?.abort();
    setResults([]);
    setError(undefined);
  }

  async function checkAll({ key = '', strict }: Record<string, string>) {
    reset();
    const { signal } = (running.current = new AbortController());
    const texts = key.split(/\s+/);
    const keys = texts.map((text) => parseVerifierKey(text));
    const trust = { keys, verify, follower: new KeyFollower(keys, verify, { store: rotations }) };
    const files = [...(input.current?.files ?? [])];
    setResults(files.map(({ name }) => ({ name })));
    for (const [i, file] of files.entries()) {
      const show = (outcome: Outcome) =>
        void (signal.aborted || setResults((all) => all.with(i, { name: file.name, ...outcome })));
      const dossier = new Dossier();
      const checked = { at: new Date().toISOString(), keys: texts, options: strict ? ['strict'] : [] };
      const progress = { signal, onProgress: (percent: number) => show({ percent }) };
      await checkBundle(file, trust, { observer: dossier, strict: strict !== undefined }, progress).then(
        (report) => show({ report, dossier, checked }),
        (error: Error) => show({ error }),
      );
    }
  }

  function drop(event: DragEvent) {
    event.preventDefault();
    if (input.current && event.dataTransfer?.files.length) input.current.files = event.dataTransfer.files;
    reset();
  }

  return (
    <>
      <form
        class="stack"
        onSubmit={submitting((fields) => void checkAll(fields).catch(setError))}
        onInput={reset}
        onDragOver={(event) => event.preventDefault()}
        onDrop={drop}
      >
        <label class="drop">
          Bundles{' '}
          <small>Drop them here, or choose them. They are checked in this browser, and not uploaded.</small>
          <input ref={input} type="file" multiple required />
        </label>
        <label>
          Verifier key <small>From the ledger's operator, not from the bundle.</small>
          <input name="key" required defaultValue={pinnedKey} spellcheck={false} autocapitalize="off" />
        </label>
        <label class="check">
          <input name="strict" type="checkbox" /> Strict{' '}
          <small>
            Also fail on actions that came late or could not be judged, and if there is nothing to judge.
          </small>
        </label>
        <button class="main">Verify</button>
      </form>
      {error && <Failure error={error} />}
      {results.length > 1 && (
        <Table
          columns={['File', 'Verdict']}
          rows={results.map((result) => ({
            cells: [<bdi>{legible(result.name)}</bdi>, <Brief {...result} />],
          }))}
        />
      )}
      {results.map((result) => (
        <FileResult result={result} />
      ))}
    </>
  );
}

function Brief(outcome: Outcome) {
  if ('error' in outcome) return <Badge tone="bad" label="Not checked" />;
  if (!('report' in outcome)) return <Badge tone="plain" label="Not checked yet" />;
  const { tone, title } = verdictOf(outcome.report);
  return <Badge tone={tone} label={title} />;
}

/** A long report is drawn once, and not again at each step of the next file's progress. */
function FileResult({ result }: { result: Result }) {
  return useMemo(
    () => (
      <article class="file">
        <h2>
          <bdi>{legible(result.name)}</bdi>
        </h2>
        {'error' in result ? (
          <Failure {...result} />
        ) : 'report' in result ? (
          <Report {...result} />
        ) : (
          <Busy {...result} />
        )}
      </article>
    ),
    [result],
  );
}
