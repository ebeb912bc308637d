import type { FindingQuery, LedgerClient } from '#client';
import { Note } from '#view';
import { Load } from '../load.js';

/** Stands for an empty list of findings. That is no good news if there was nothing to judge. */
export function NoneOpen({
  ledger,
  query: { severity, state, ...filters },
}: {
  ledger: LedgerClient;
  query: FindingQuery;
}) {
  return (
    <Load get={() => ledger.search({ ...filters, kind: 'receipt', limit: 1 })}>
      {({ items }) => (
        <Note>
          {items.length > 0
            ? `The ledger reports no open ${severity ?? 'finding'} here, in what this token may read.`
            : 'Nothing to judge: when this was loaded, there was no Receipt here that this token may read.'}
        </Note>
      )}
    </Load>
  );
}
