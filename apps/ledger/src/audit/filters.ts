import { sql, type RawBuilder } from 'kysely';
import type { RecordQuery } from '#evidence';
import { list, type MentionRole } from '#storage';
import { lookupKey } from '../log/lookup-key.js';

export type Sql = RawBuilder<unknown>;

/** Log indexes from `start` up to, not including, `end`, of a log of `size` entries. */
export interface Window {
  start: number;
  end: number;
  size: number;
}

/** A condition on `entries`. It is told the window so that its subqueries do no more work than the window needs. */
export type Filter = (window: Window) => Sql;

/** A query for indexes in a window, or for the lookup keys of Decisions and Mandates. */
export type Subquery = (window: Window) => Sql;

const within = ({ start, end }: Window, column = 'idx'): Sql =>
  sql`${sql.ref(column)} >= ${start} and ${sql.ref(column)} < ${end}`;
const keysOf = (names: readonly string[]): Sql => list(names.map(lookupKey));

export const anyOf =
  (...sets: Subquery[]): Filter =>
  (window) =>
    sql`idx in (${sql.join(
      sets.map((set) => set(window)),
      sql` union all `,
    )})`;

export const equals =
  (column: 'id' | 'digest', text: string): Filter =>
  () =>
    sql`${sql.ref(column)} = ${lookupKey(text)}`;

/** Co-Op entries are encrypted, and have routes of their own. */
export const inClear: Filter = () => sql`kind <> 'coop'`;

export const signedBy =
  (parties: readonly string[]): Subquery =>
  (window) =>
    sql`select idx from entries where signer in ${keysOf(parties)} and ${within(window)}`;

/** Entries that are, or name, one of these objects. A Receipt counts through its envelope too. */
export const referringTo =
  (objects: Subquery): Subquery =>
  (window) => sql`
  select idx from entries where ref in (${objects(window)}) and ${within(window)}
  union all
  select receipt from aliases where ref in (${objects(window)}) and idx < ${window.size} and ${within(window, 'receipt')}`;

/** The entries of these objects themselves. */
export const entriesOf =
  (objects: Subquery): Subquery =>
  (window) =>
    sql`select idx from links where id in (${objects(window)}) and ${within(window)}`;

/** One object, recorded or only referred to. */
export const object =
  (id: string): Subquery =>
  ({ size }) =>
    sql`select ref from (select ref from entries where ref = ${lookupKey(id)} and idx < ${size} limit 1) one`;

/** The Decisions, and every Mandate that names one of them. */
export const underDecisions =
  (decisions: Subquery): Subquery =>
  (window) =>
    sql`select id from links where decision in (${decisions(window)}) and idx < ${window.size} union all ${decisions(window)}`;

/** The Mandates, and every one delegated from them. */
export const withDescendants =
  (mandates: Subquery): Subquery =>
  (window) => sql`
  select id from (
    with recursive below(id) as (
      select * from (${mandates(window)}) roots
      union select links.id from below join links on links.parent = below.id where links.idx < ${window.size})
    select id from below) descendants`;

/** A column of the Decisions and Mandates that name these parties in one of these roles. */
export const mentioning =
  (names: readonly string[], roles: readonly MentionRole[], column: 'id' | 'decision' = 'id'): Subquery =>
  ({ size }) => sql`
  select ${sql.ref(`links.${column}`)} from mentions join links on links.idx = mentions.idx
  where name in ${keysOf(names)} and role in ${list(roles)} and mentions.idx < ${size}`;

export const issuedBy =
  (party: string): Subquery =>
  ({ size }) =>
    sql`select ref from entries where signer = ${lookupKey(party)} and kind = 'mandate' and idx < ${size}`;

const naming =
  (party: string): Subquery =>
  (window) =>
    sql`select idx from mentions where name = ${lookupKey(party)} and role in ('principal', 'organization', 'subject', 'audience') and ${within(window)}`;

export function filtersOf(query: RecordQuery): Filter[] {
  const clock = sql.ref(query.clock === 'claimed' ? 'claimed_at' : 'recorded_at');
  const byName: Record<Exclude<keyof RecordQuery, 'clock'>, (value: string) => Filter> = {
    id: (id) => equals('id', id),
    kind: (kind) => () => sql`kind = ${kind}`,
    verdict: (verdict) => () => sql`verdict = ${verdict}`,
    from: (time) => () => sql`${clock} >= ${Date.parse(time)}`,
    to: (time) => () => sql`${clock} < ${Date.parse(time)}`,
    decision: (id) => anyOf(referringTo(underDecisions(object(id)))),
    mandate: (id) => anyOf(referringTo(object(id))),
    under: (id) => anyOf(referringTo(withDescendants(object(id)))),
    party: (party) => anyOf(signedBy([party]), naming(party)),
  };
  return Object.entries(byName).flatMap(([name, filter]) => {
    const value = query[name as keyof RecordQuery];
    return value === undefined ? [] : [filter(value)];
  });
}

export const where = (filters: readonly Filter[], window: Window): Sql =>
  sql.join([within(window), ...filters.map((filter) => filter(window))], sql` and `);
