import type { LedgerClient } from '#client';
import { describeScope, type RecordQuery } from '#evidence';
import { Refusal } from '#hacp';
import { Banner, EntryTable, legible, Section } from '#view';
import { fetchBundle, type Task } from '../evidence/fetch-bundle.js';
import { Load } from '../load.js';
import { hrefOf } from '../route.js';
import { entryRowOf } from './entry-row.js';

const RECENT = 3;

/** Says what is erased of the records that a query may select. Only a bundle tells, so use it where a search finds nothing. */
export async function erasedOf(
  ledger: LedgerClient,
  query: RecordQuery,
  task: Task,
): Promise<string | undefined> {
  return describeScope((await fetchBundle(ledger, query, task)).report.summary).erased;
}

export async function refuseIfErased(ledger: LedgerClient, query: RecordQuery, task: Task): Promise<void> {
  const erased = await erasedOf(ledger, query, task);
  if (erased) throw new Refusal('ERASED', `records that this may have shown are erased: ${erased}`);
}

export const ErasedBanner = ({ erased }: { erased: string }) => (
  <Banner tone="unsure" title="Erased">
    <p>Records that this may have shown are erased: {legible(erased, 4000)}.</p>
  </Banner>
);

/** Nothing, if there has been no erasure or the token may read none. */
export const RecentErasures = ({ ledger }: { ledger: LedgerClient }) => (
  <Load get={() => ledger.search({ kind: 'erasure', order: 'desc', limit: RECENT })}>
    {({ items, next }) =>
      items.length > 0 && (
        <Section title="Recent erasures">
          <EntryTable rows={items.map((logged) => entryRowOf(logged, []))} />
          {next !== null && <a href={hrefOf('search', { kind: 'erasure' })}>See all</a>}
        </Section>
      )
    }
  </Load>
);
