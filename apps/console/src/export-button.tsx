import { useState } from 'preact/hooks';
import type { LedgerClient } from '#client';
import type { RecordQuery } from '#evidence';
import { Failure } from './load.js';

export function ExportButton({ ledger, query }: { ledger: LedgerClient; query: RecordQuery }) {
  const [state, setState] = useState<'busy' | Error>();
  async function save() {
    setState('busy');
    const parts: Blob[] = [];
    for await (const chunk of ledger.bundle(query)) parts.push(new Blob([chunk as Uint8Array<ArrayBuffer>]));
    const href = URL.createObjectURL(new Blob(parts, { type: 'application/x-ndjson' }));
    Object.assign(document.createElement('a'), { href, download: 'bundle.ndjson' }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    setState(undefined);
  }
  return (
    <>
      <button type="button" onClick={() => state !== 'busy' && void save().catch(setState)}>
        {state === 'busy' ? 'Exporting…' : 'Export bundle'}
      </button>
      {state instanceof Error && <Failure error={state} />}
    </>
  );
}
