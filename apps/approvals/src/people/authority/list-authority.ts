import type { Page } from '#api';
import type { Authority, AuthorityQuery } from '#approvals';
import type { Decision, Mandate } from '#hacp';
import { slices } from '#sql';
import { firstPageWithItems, validAmong, type PersonRecords } from './person-records.js';
import { withUsage } from './read-usage.js';

const DECISIONS_PER_PAGE = 20;
/** For each Decision: how many Mandates are examined, and how many of the valid ones are listed, in how much JSON. */
const MANDATES = { examined: 500, listed: 100, characters: 512 * 1024 };
/** The usage of each Decision is read. The Decisions of a page share these reads for their Mandates. */
const MANDATE_USAGES_PER_PAGE = 200;
const SEARCHES_AT_ONCE = 4;

/** A person's Decisions, newest first, each with the Mandates that carry it, their signed statuses and their usage. */
export async function listAuthority(
  records: PersonRecords,
  { decision: id, ...paging }: AuthorityQuery,
): Promise<Page<Authority>> {
  const limit = Math.min(paging.limit ?? Infinity, DECISIONS_PER_PAGE);
  const { items: decisions, next } = await firstPageWithItems(paging.cursor?.toString(), (cursor) =>
    records.decisions({ id, order: 'desc', cursor, limit }),
  );
  const share = Math.floor(MANDATE_USAGES_PER_PAGE / decisions.length);
  const read = async (decision: Decision) => withUsage(await authorityOf(decision, records), share, records);
  const items: Authority[] = [];
  for (const some of slices(decisions, SEARCHES_AT_ONCE)) items.push(...(await Promise.all(some.map(read))));
  return { items, next };
}

async function authorityOf(decision: Decision, records: PersonRecords): Promise<Authority> {
  const query = { decision: decision.id, kind: 'mandate', limit: MANDATES.examined } as const;
  const { items, next } = await records.search<Mandate>(query);
  const valid = validAmong(
    items.map(({ record }) => record),
    decision,
  );
  let room = MANDATES.characters;
  const listed = valid.slice(0, MANDATES.listed).filter((each) => (room -= JSON.stringify(each).length) >= 0);
  const statements = await records.ledger.statuses([decision, ...listed].map(({ id }) => id));
  const statusAt = (i: number) => statements[i]?.status ?? 'UNKNOWN';
  return {
    decision,
    status: statusAt(0),
    mandates: listed.map((mandate, i) => ({ mandate, status: statusAt(i + 1) })),
    moreMandates: next !== null || listed.length < valid.length,
  };
}
