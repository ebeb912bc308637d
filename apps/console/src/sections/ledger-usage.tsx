import type { LedgerClient } from '#client';
import { usageInWords } from '#limit-words';
import { Facts, Note } from '#view';
import { unlessNotFound } from '../evidence/entries.js';
import { Load } from '../load.js';

/** The ledger's own count of a Decision's totals, for when its bundle is too large to add up unasked. */
export const LedgerUsage = ({ ledger, id }: { ledger: LedgerClient; id: string }) => (
  <Load get={() => ledger.usage(id).then((usage) => usageInWords(usage), unlessNotFound)}>
    {(lines) =>
      !!lines?.length && (
        <div class="card rows">
          <Facts items={lines.map(({ label, text }) => [`${label}, all actions together`, text])} />
          <Note>
            This is the ledger's word, and is not checked. It leaves out any ALLOW with no reservation.
          </Note>
        </div>
      )
    }
  </Load>
);
