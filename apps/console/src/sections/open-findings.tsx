import type { FindingQuery, LedgerClient } from '#client';
import { FindingList, Note } from '#view';
import { Load } from '../load.js';
import { hrefOf } from '../route.js';
import { NoneOpen } from './none-open.js';

/** The ledger's newest open findings about a selection, violations first. */
export function OpenFindings({
  ledger,
  query,
  limit,
}: {
  ledger: LedgerClient;
  query: FindingQuery;
  limit: number;
}) {
  const severities = query.severity ? [query.severity] : (['violation', 'notice'] as const);
  const pages = () =>
    Promise.all(
      severities.map((severity) =>
        ledger.findings({ ...query, severity, state: 'open', order: 'desc', limit }),
      ),
    );
  return (
    <Load get={pages}>
      {(found) => {
        const items = found.flatMap(({ items }) => items);
        const isCut = found.some(({ next }) => next !== null);
        return (
          <>
            {items.length > 0 && <FindingList findings={items} />}
            {items.length === 0 && !isCut && <NoneOpen ledger={ledger} query={query} />}
            <Note>
              {isCut && 'These are only the newest. '}
              <a href={hrefOf('findings', query)}>{isCut ? 'See all, live' : 'Follow the findings live'}</a>
            </Note>
          </>
        );
      }}
    </Load>
  );
}
