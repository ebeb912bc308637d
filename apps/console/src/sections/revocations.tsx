import type { LedgerClient } from '#client';
import type { RecordQuery } from '#evidence';
import { Note, Timeline, type CutoffEvent } from '#view';
import { recentCutoffs } from '../evidence/recent-cutoffs.js';
import { Load } from '../load.js';
import { hrefOf } from '../route.js';

const NOUNS = {
  revocation: 'revocations',
  'party-revocation': 'revoked parties',
  'key-change': 'key changes',
};

/** The newest entries of these kinds that end a chain, with any that are `known` from a bundle. */
export const Revocations = ({
  ledger,
  query,
  kinds = ['revocation'],
  known = [],
}: {
  ledger: LedgerClient;
  query?: RecordQuery;
  kinds?: (keyof typeof NOUNS)[];
  known?: CutoffEvent[];
}) => (
  <Load
    get={() =>
      Promise.all(kinds.map(async (kind) => ({ kind, ...(await recentCutoffs(ledger, { ...query, kind })) })))
    }
  >
    {(lists) => {
      const all = [...lists.flatMap(({ events }) => events), ...known];
      const events = [...new Map(all.map((event) => [event.index, event])).values()];
      const cut = lists.filter(({ isCut }) => isCut);
      return (
        <>
          {events.length > 0 && <Timeline events={events} />}
          {events.length + cut.length === 0 && <Note>No revocation that this token may read.</Note>}
          {cut.map(({ kind }) => (
            <Note>
              Not all {NOUNS[kind]} are shown. <a href={hrefOf('search', { ...query, kind })}>Search them</a>
            </Note>
          ))}
        </>
      );
    }}
  </Load>
);
