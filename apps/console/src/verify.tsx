import { useRef, useState } from 'preact/hooks';
import { trustIn } from '#client';
import type { BundleReport } from '#evidence';
import { Dossier, Note, Report } from '#view';
import { checkBundle } from './check-bundle.js';
import { Failure, fieldsOf } from './load.js';

const CHUNK_BYTES = 256 * 1024;

type State = { percent: number } | { error: Error } | { report: BundleReport; dossier: Dossier };

export function VerifyPage({ pinnedKey }: { pinnedKey: string }) {
  const [state, setState] = useState<State>();
  const input = useRef<HTMLInputElement>(null);
  // A result is shown only for the file and key that are in the form now.
  const run = useRef(0);
  const reset = () => {
    run.current++;
    setState(undefined);
  };

  async function verify(key = '') {
    const mine = ++run.current;
    const show = (next: State) => mine === run.current && setState(next);
    const file = input.current?.files?.[0] ?? new Blob();
    async function* chunks() {
      for (let at = 0; at < file.size && mine === run.current; at += CHUNK_BYTES) {
        show({ percent: Math.floor((100 * at) / file.size) });
        yield new Uint8Array(await file.slice(at, at + CHUNK_BYTES).arrayBuffer());
      }
    }
    try {
      const dossier = new Dossier();
      show({ report: await checkBundle(chunks(), trustIn(key).keys, dossier), dossier });
    } catch (error) {
      show({ error: error as Error });
    }
  }

  function drop(event: DragEvent) {
    event.preventDefault();
    if (input.current && event.dataTransfer?.files.length) input.current.files = event.dataTransfer.files;
    reset();
  }

  return (
    <>
      <h1>Verify a bundle</h1>
      <form
        class="stack"
        onSubmit={(event) => void verify(fieldsOf(event).key)}
        onInput={reset}
        onDragOver={(event) => event.preventDefault()}
        onDrop={drop}
      >
        <label class="drop">
          Bundle <small>Drop it here, or choose it. It is checked in this browser, and not uploaded.</small>
          <input ref={input} type="file" required />
        </label>
        <label>
          Verifier key <small>From the ledger's operator, not from the bundle.</small>
          <input name="key" required defaultValue={pinnedKey} spellcheck={false} />
        </label>
        <button class="main">Verify</button>
      </form>
      {state && 'percent' in state && (
        <div aria-busy="true">
          <progress max={100} value={state.percent} aria-label="Checked so far" />
          <Note>Checking every signature and proof: {state.percent}%</Note>
        </div>
      )}
      {state && 'error' in state && <Failure error={state.error} />}
      {state && 'report' in state && <Report {...state} />}
    </>
  );
}
