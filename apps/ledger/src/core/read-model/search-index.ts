import { sql } from 'kysely';
import { unique } from '#rules';
import { yieldToRequests } from '#scheduling';
import { indexJoin, isSqlite, placeholders, selectIn, slices } from '#sql';
import type { LookupKey, ReadModels } from '#storage';
import { FIELDS } from './fields.js';
import type { Filter } from './filters.js';
import type { Grant } from './grant-writer.js';
import { lookupKey } from './lookup-key.js';
import type { IndexRange } from './range.js';
import { ENTRY_COLUMNS, type EntryRow } from './row-types.js';
import type { Sql } from './subqueries.js';

/** A scan's first query covers this much of the log, so that a short page reads little. */
const FIRST_WINDOW = 256;
/** No query covers more than this, so none holds up other requests for long. */
const MAX_WINDOW = 32_768;

export interface Scan {
  /** Go on after this index. */
  cursor?: number;
  order?: 'asc' | 'desc';
  rowsPerQuery?: number;
  /** Keep erased entries too. Their rows answer only for `kind` and `id`, so use no other filter. */
  withErased?: boolean;
  /** Ends the scan, with the signal's reason, before its next query. */
  signal?: AbortSignal;
}

/** Reads the search projection as it was at `size` entries. It knows nothing of who may see what. */
export class SearchIndex {
  private readonly sqlite: boolean;

  constructor(
    private readonly db: ReadModels,
    private readonly size: number,
  ) {
    this.sqlite = isSqlite(db);
  }

  /** The entries that pass every filter, in order, a query's worth at a time. */
  async *scan(
    given: readonly Filter[],
    { cursor, order = 'asc', rowsPerQuery = 512, withErased, signal }: Scan = {},
  ): AsyncGenerator<EntryRow[]> {
    const filters = withErased ? given : [...given, { condition: sql`erasure is null` }];
    const up = order === 'asc';
    let [low, high] = up ? [(cursor ?? -1) + 1, this.size] : [0, Math.min(this.size, cursor ?? this.size)];
    for (let width = FIRST_WINDOW, wasEmpty = true; low < high;) {
      if (wasEmpty) [low, high] = await this.skipAhead(filters, low, high, order);
      if (low >= high) return;
      const [start, end] = up ? [low, Math.min(high, low + width)] : [Math.max(low, high - width), high];
      const rows = await this.select(filters, { start, end }, order, rowsPerQuery);
      const stoppedAt = rows.length === rowsPerQuery ? rows.at(-1)?.idx : undefined;
      if (up) low = stoppedAt === undefined ? end : stoppedAt + 1;
      else high = stoppedAt ?? start;
      wasEmpty = rows.length === 0;
      if (rows.length < rowsPerQuery / 2) width = Math.min(MAX_WINDOW, 4 * width);
      if (rows.length > 0) yield rows;
      if (low < high) await yieldToRequests(signal);
    }
  }

  /** The entries that have one of these terms in a field, in no order. An erased one keeps its `id` and `digest`. */
  lookUp(
    field: 'id' | 'digest' | 'action',
    terms: readonly LookupKey[],
    { withErased = false } = {},
  ): Promise<EntryRow[]> {
    // A subquery with `offset 0` is never merged into the join, so Postgres cannot reorder it.
    const entry = this.sqlite
      ? 'entries on idx = k'
      : 'lateral (select * from entries where idx = k offset 0) found';
    const text = (list: string) =>
      `select ${ENTRY_COLUMNS} from (select idx as k from terms where idx < $1 and field = ${FIELDS[field]} and term in ${list}) wanted cross join ${entry} ${withErased && field !== 'action' ? '' : 'where erasure is null'}`;
    return selectIn(this.db, text, terms, [this.size]);
  }

  /** Whether the log has an entry of one of these kinds. */
  async hasKind(kinds: readonly string[]): Promise<boolean> {
    const text = (list: string) =>
      `select idx from terms where idx < $1 and field = ${FIELDS.kind} and term in ${list} limit 1`;
    const terms = kinds.map((kind) => Buffer.from(kind));
    return (await selectIn(this.db, text, terms, [this.size])).length > 0;
  }

  /** For those of these Receipts whose envelope names another Mandate than they do: that Mandate. */
  aliasesOf(receipts: readonly number[]): Promise<{ receipt: number; ref: LookupKey }[]> {
    return selectIn(
      this.db,
      (list) => `select receipt, ref from aliases where +idx < $1 and receipt in ${list}`,
      receipts,
      [this.size],
    );
  }

  /** Those of these entries that lie on a chain that was validly delegated to one of the names. */
  async grantedTo(
    field: Grant['field'],
    names: readonly string[],
    indexes: readonly number[],
  ): Promise<number[]> {
    const granted: number[] = [];
    for (const some of slices(unique(names), 256)) {
      const text = (list: string) =>
        `select idx from terms where since < $1 and field = ${FIELDS[field]} and term in ${placeholders(1, some.length)} and idx in ${list}`;
      for (const { idx } of await selectIn<{ idx: number }>(this.db, text, indexes, [
        this.size,
        ...some.map(lookupKey),
      ]))
        granted.push(idx);
    }
    return granted;
  }

  /** Narrows a range to begin at the first index that every filter's own index allows. */
  private async skipAhead(
    filters: readonly Filter[],
    low: number,
    high: number,
    firstIn: 'asc' | 'desc',
  ): Promise<[number, number]> {
    for (const { among, skipTo = among } of filters) {
      if (!skipTo || low >= high) continue;
      const first = skipTo({ start: low, end: high, size: this.size, sqlite: this.sqlite, firstIn });
      const { rows } = await sql<{
        k: number | null;
      }>`select ${sql.raw(firstIn === 'asc' ? 'min' : 'max')}(k) as k from (${first}) firsts`.execute(
        this.db,
      );
      const index = rows[0]?.k ?? undefined;
      if (firstIn === 'asc') low = Math.max(low, index ?? high);
      else high = Math.min(high, (index ?? -1) + 1);
    }
    return [low, high];
  }

  private async select(
    filters: readonly Filter[],
    range: IndexRange,
    order: 'asc' | 'desc',
    limit: number,
  ): Promise<EntryRow[]> {
    const window = { ...range, size: this.size, sqlite: this.sqlite };
    const [columns, direction] = [sql.raw(ENTRY_COLUMNS), sql.raw(order)];
    const where = (first: Sql) =>
      sql.join([first, ...filters.flatMap(({ condition }) => condition ?? [])], sql` and `);
    const required = filters.flatMap(({ among, condition }) => (among && !condition ? [among] : []));
    const sets = required.length > 0 ? required : filters.flatMap(({ among }) => among ?? []).slice(0, 1);

    let query = sql`select ${columns} from entries where ${where(sql`idx >= ${range.start} and idx < ${range.end}`)} order by idx`;
    if (sets.length > 0) {
      const members = sets.map((set) => sql`select distinct k from (${set(window)}) members`);
      const each = sql`(${sql.join(members, sql` intersect `)} order by k ${direction}) wanted`;
      query = sql`${indexJoin(this.sqlite, { each, table: sql`entries`, on: where(sql`idx = wanted.k`), select: columns })} order by wanted.k`;
    }
    return (await sql<EntryRow>`${query} ${direction} limit ${limit}`.execute(this.db)).rows;
  }
}
