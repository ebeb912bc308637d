import { useState } from 'preact/hooks';
import type { LedgerClient } from '#client';
import type { RecordQuery } from '#evidence';
import { legible, Note, Timeline } from '#view';
import { actionEventsOf } from '../evidence/action-events.js';
import { entryOf } from '../evidence/entries.js';
import { Load } from '../load.js';

const PAGE_SIZE = 25;

export const Unjudged = ({ cause }: { cause?: Error }) =>
  cause ? (
    <p class="doubt" role="status">
      The findings could not be read, so any of these actions may be a violation:{' '}
      {legible(cause.message, 1000)}
    </p>
  ) : null;

/** A selection's Receipts, newest first. Older ones are added below, so that the rest of the page is not checked again. */
export function Receipts({
  ledger,
  query,
  cursor,
}: {
  ledger: LedgerClient;
  query: RecordQuery;
  cursor?: string;
}) {
  const [showsOlder, setShowsOlder] = useState(false);
  async function page() {
    const { items, next } = await ledger.search({
      ...query,
      kind: 'receipt',
      order: 'desc',
      limit: PAGE_SIZE,
      cursor,
    });
    return { ...(await actionEventsOf(ledger, items.map(entryOf))), next };
  }
  return (
    <Load get={page}>
      {({ events, unjudged, next }) => (
        <>
          <Unjudged cause={unjudged} />
          {events.length > 0 ? (
            <Timeline events={events} />
          ) : (
            <Note>No Receipt that this token may read.</Note>
          )}
          {next !== null && (
            <div class="older" tabIndex={-1}>
              {showsOlder ? (
                <Receipts ledger={ledger} query={query} cursor={next} />
              ) : (
                <button
                  onClick={({ currentTarget }) => {
                    currentTarget.parentElement?.focus();
                    setShowsOlder(true);
                  }}
                >
                  Older Receipts
                </button>
              )}
            </div>
          )}
        </>
      )}
    </Load>
  );
}
