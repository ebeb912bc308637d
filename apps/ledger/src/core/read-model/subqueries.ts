import { sql, type RawBuilder } from 'kysely';
import { indexJoin, list } from '#sql';
import type { LookupKey, MentionRole } from '#storage';
import { FIELDS, LATE_FIELDS, PERIOD_BLOCK, type Field } from './fields.js';
import { lookupKey } from './lookup-key.js';
import type { IndexRange } from './range.js';

// The parts from which a search is built. Every step is an index look-up, so no plan depends on a table's statistics.

export type Sql = RawBuilder<unknown>;

/** The part of a log of `size` entries that one query covers. */
export interface Window extends IndexRange {
  size: number;
  sqlite: boolean;
  /** If present, only the first index in this order is wanted, so a subquery may leave out the rest. */
  firstIn?: 'asc' | 'desc';
}

/** A query whose one column, `k`, holds indexes in the window, or the lookup keys of objects or parties. */
export type Subquery = (window: Window) => Sql;

export const union =
  (...sets: Subquery[]): Subquery =>
  (window) =>
    sql.join(
      sets.map((set) => sql`select k from (${set(window)}) part`),
      sql` union all `,
    );

export function keyList(sqlite: boolean, values: readonly LookupKey[]): Sql {
  const rows = values.map((key) => (sqlite ? sql`(${key})` : sql`(${key}::bytea)`));
  return sql`select column1 as k from (values ${sql.join(rows)}) given`;
}

/** These very keys, whether or not anything in the log has them. */
export const keys =
  (values: readonly LookupKey[]): Subquery =>
  ({ sqlite }) =>
    keyList(sqlite, values);

export const named = (...names: readonly string[]): Subquery => keys(names.map(lookupKey));

const eachOf = (source: Subquery, window: Window): Sql =>
  sql`(select distinct k from (${source(window)}) source) wanted`;

/** One column of the rows of a table that `on` finds for each value of `source`, which it calls `wanted.k`. */
const lookUp =
  (source: Subquery, table: string, column: string, on: (window: Window) => Sql): Subquery =>
  (window) =>
    indexJoin(window.sqlite, {
      each: eachOf(source, window),
      table: sql.table(table),
      on: on(window),
      select: sql`${sql.ref(column)} as k`,
    });

/** Like `lookUp`, for a table whose index is ordered by `key` and then `idx`, so that its first row is cheap to find. */
const lookUpInOrder =
  (source: Subquery, table: string, key: string, on: (window: Window) => Sql): Subquery =>
  (window) => {
    if (!window.firstIn) return lookUp(source, table, 'idx', on)(window);
    const order = sql.raw(`${key} ${window.firstIn}, idx ${window.firstIn}`);
    return sql`select (select idx from ${sql.table(table)} where ${on(window)} order by ${order} limit 1) as k from ${eachOf(source, window)}`;
  };

const inLog = (column: string) => (window: Window) =>
  sql`${sql.ref(column)} = wanted.k and +idx < ${window.size}`;

const within = ({ start, end }: Window, column = 'idx'): Sql =>
  sql`+${sql.ref(column)} >= ${start} and +${sql.ref(column)} < ${end}`;

/** The entries that have one of these terms in a field. */
export const withTerm = (field: Field, terms: Subquery): Subquery =>
  lookUpInOrder(terms, 'terms', 'term', ({ start, end, size }) => {
    const inWindow = sql`field = ${sql.lit(FIELDS[field])} and term = wanted.k and idx >= ${start} and idx < ${end}`;
    return LATE_FIELDS.includes(field) ? sql`${inWindow} and coalesce(since, 0) < ${size}` : inWindow;
  });

/** Entries that are, or name, one of these objects. Receipts and extension records count through their envelope too. */
export const referringTo = (objects: Subquery): Subquery =>
  union(
    withTerm('ref', objects),
    withTerm('envelopeRef', objects),
    lookUp(
      objects,
      'aliases',
      'receipt',
      (window) => sql`${inLog('ref')(window)} and ${within(window, 'receipt')}`,
    ),
  );

/** Those of these entries that are envelopes. */
export const envelopesAmong = (entries: Subquery): Subquery =>
  lookUp(entries, 'entries', 'idx', () => sql`idx = wanted.k and action_type is not null`);

/** The entries of these objects themselves. */
export const entriesOf = (objects: Subquery): Subquery =>
  lookUp(objects, 'links', 'idx', (window) => sql`id = wanted.k and ${within(window)}`);

/** The Decisions, and every Mandate that names one of them. */
export const underDecisions = (decisions: Subquery): Subquery =>
  union(lookUp(decisions, 'links', 'id', inLog('decision')), decisions);

/** The Mandates, and every one delegated from them. */
export const withDescendants =
  (mandates: Subquery): Subquery =>
  (window) => {
    const children = indexJoin(window.sqlite, {
      each: sql`below wanted`,
      table: sql`links`,
      on: inLog('parent')(window),
      select: sql`id`,
    });
    return sql`with recursive below(k) as (select k from (${mandates(window)}) roots union ${children}) select k from below`;
  };

/** The Decisions and Mandates in the window that name a party in one of these roles. */
export const naming = (party: string, roles: readonly MentionRole[]): Subquery =>
  lookUpInOrder(named(party), 'mentions', 'name', ({ start, end, sqlite }) => {
    // Only the index on both columns can serve the comparison of pairs, so Postgres cannot choose the one on `idx`.
    const inWindow = sqlite
      ? sql`name = wanted.k and idx >= ${start} and idx < ${end}`
      : sql`(name, idx) >= (wanted.k, ${start}) and (name, idx) < (wanted.k, ${end})`;
    return sql`${inWindow} and role in ${list(roles)}`;
  });

/** The ids of the Decisions and Mandates that `entries` finds anywhere in the log, whatever the window. */
export const idsOfLinks = (entries: Subquery): Subquery =>
  lookUp(
    ({ size, sqlite }) => entries({ start: 0, end: size, size, sqlite }),
    'links',
    'id',
    () => sql`idx = wanted.k`,
  );

/** For `firstIn` only: the first index of the first block that may hold a time from `from` and before `to`. */
export const inPeriod =
  (clock: 'recorded' | 'claimed', from: number, to: number): Subquery =>
  ({ start, end, firstIn = 'asc' }) => {
    const [first, last] = [start, end - 1].map((index) => Math.floor(index / PERIOD_BLOCK));
    return sql`select block * ${sql.lit(PERIOD_BLOCK)} + ${sql.lit(firstIn === 'asc' ? 0 : PERIOD_BLOCK - 1)} as k from periods
      where block >= ${first} and block <= ${last} and ${sql.ref(`max_${clock}`)} >= ${from} and ${sql.ref(`min_${clock}`)} < ${to}
      order by block ${sql.raw(firstIn)} limit 1`;
  };
