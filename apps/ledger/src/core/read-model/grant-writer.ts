import type { Link } from '#rules';
import { insertAll, run, selectIn } from '#sql';
import type { LookupKey, ReadModels } from '#storage';
import { FIELDS } from './fields.js';
import { lookupKey } from './lookup-key.js';
import type { IndexRange } from './range.js';

/** Says that the party `term` is named by a validly delegated Mandate whose chain holds the entry at `idx`. */
export interface Grant {
  field: 'subject' | 'audience';
  term: LookupKey;
  idx: number;
  /** The entry that completed the chain. */
  since: number;
}

/** Adds grants, each pair of a party and an entry at most once. Where one is stored already, the earlier `since` stays. */
export async function writeGrants(db: ReadModels, grants: readonly Grant[]): Promise<void> {
  const rows = grants.map((grant) => ({ ...grant, field: FIELDS[grant.field] }));
  await insertAll(
    db,
    'terms',
    rows,
    'on conflict (term, field, idx) do update set since = excluded.since where excluded.since < terms.since',
  );
}

/** The indexes of the Decisions and Mandates in a range. */
export async function linksIn(db: ReadModels, { start, end }: IndexRange): Promise<number[]> {
  const { rows } = await run<{ idx: number }>(
    db,
    'select idx from links where idx >= $1 and idx < $2 order by idx',
    start,
    end,
  );
  return rows.map(({ idx }) => idx);
}

/** The indexes of the Mandates before `end` that stand directly under these links. */
export async function childrenBefore(db: ReadModels, end: number, links: readonly Link[]): Promise<number[]> {
  const under = (kind: Link['kind'], condition: string) =>
    selectIn<{ idx: number }>(
      db,
      (list) => `select idx from links where +idx < $1 and ${condition} in ${list}`,
      links.filter((link) => link.kind === kind).map(({ id }) => lookupKey(id)),
      [end],
    );
  const rows = [
    ...(await under('decision', 'parent is null and id <> decision and decision')),
    ...(await under('mandate', 'parent')),
  ];
  return rows.map(({ idx }) => idx);
}
