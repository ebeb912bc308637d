import type { Page, Paging } from '#api';
import type { Authority } from '#approvals';
import type { Decision, Mandate } from '#hacp';
import { slices } from '#sql';
import { firstPageWithItems, validAmong, type PersonRecords } from './person-records.js';

const DECISIONS_PER_PAGE = 20;
/** For each Decision: how many Mandates are examined, and how many of the valid ones are listed, in how much JSON. */
const MANDATES = { examined: 500, listed: 100, characters: 512 * 1024 };
const SEARCHES_AT_ONCE = 4;

/** A person's Decisions, newest first, each with the Mandates that carry it and the ledger's signed statuses. */
export async function listAuthority(records: PersonRecords, paging: Paging): Promise<Page<Authority>> {
  const limit = Math.min(paging.limit ?? Infinity, DECISIONS_PER_PAGE);
  const { items: decisions, next } = await firstPageWithItems(paging.cursor?.toString(), (cursor) =>
    records.decisions({ order: 'desc', cursor, limit }),
  );
  const items: Authority[] = [];
  for (const some of slices(decisions, SEARCHES_AT_ONCE))
    items.push(...(await Promise.all(some.map((decision) => authorityOf(decision, records)))));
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
