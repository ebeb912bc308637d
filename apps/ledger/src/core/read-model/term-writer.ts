import { RECEIVER_KINDS } from '#rules';
import { isSqlite, run } from '#sql';
import type { ReadModels } from '#storage';
import { FIELDS, PERIOD_BLOCK, type Field } from './fields.js';
import { partsOf, type IndexRange } from './range.js';

/** One step of a projection's work on a run of entries. */
export interface Writing extends IndexRange {
  db: ReadModels;
  /** Await this between statements. On SQLite they run on the thread that also answers requests. */
  pause: () => Promise<void>;
}

/** Entries that one statement covers: a few milliseconds' worth on SQLite, and few round trips on Postgres. */
export const stepOf = (db: ReadModels): number => (isSqlite(db) ? 1024 : 16_384);

/** Fields with so many terms that consecutive entries land all over the index. */
const SCATTERED: Field[] = ['digest', 'id', 'action', 'ref', 'nonce'];

/** The kinds that a receiver signs, as SQL. */
export const RECEIVER_KIND_LIST = `('${RECEIVER_KINDS.join("', '")}')`;

/** Rows in each statement that copies a sorted run. In a large index they touch a page for every few rows. */
const SORTED_STEP = 1024;

/** A row of the temporary table. `bucket` is its term's first byte. */
interface Position {
  bucket: Uint8Array;
  idx: number;
  field: number;
}

/** The fields that follow from an entry's own row, each with the expression for its term. */
function termsOfRow(sqlite: boolean): [Field, string][] {
  const bytes = (column: string) => (sqlite ? `cast(${column} as blob)` : `convert_to(${column}, 'UTF8')`);
  return [
    ['digest', 'digest'],
    ['id', 'id'],
    ['action', 'action'],
    ['signer', 'signer'],
    ['ref', 'ref'],
    ['issuer', "case when kind = 'mandate' then signer end"],
    ['agent', "case when kind in ('mandate', 'action-envelope') then signer end"],
    ['receiver', `case when kind in ${RECEIVER_KIND_LIST} then signer end`],
    ['actionType', 'action_type'],
    ['nonce', 'nonce'],
    ['kind', bytes('kind')],
    ['verdict', bytes('verdict')],
  ];
}

/** Adds the terms that follow from each entry's own row. */
export async function writeTerms(writing: Writing): Promise<void> {
  const { db, pause } = writing;
  const sorts = isSqlite(db) && writing.end - writing.start > stepOf(db);
  if (sorts) {
    await run(
      db,
      'create temp table if not exists sorting (bucket, idx, field, term, primary key (bucket, idx, field)) without rowid',
    );
    await run(db, 'delete from sorting');
  }
  for (const { start, end } of partsOf(writing, stepOf(db))) {
    for (const [field, term] of termsOfRow(isSqlite(db))) {
      const terms = `from entries where idx >= $1 and idx < $2 and ${term} is not null`;
      const text =
        sorts && SCATTERED.includes(field)
          ? `insert into sorting select substr(${term}, 1, 1), idx, ${FIELDS[field]}, ${term} ${terms}`
          : `insert into terms (field, term, idx) select ${FIELDS[field]}, ${term}, idx ${terms} on conflict do nothing`;
      await run(db, text, start, end);
      await pause();
    }
  }
  if (sorts) await copySorted(writing);
}

/**
 * Copies a whole run's scattered terms from the temporary table, in the order of their first bytes and a part at a time. Each page of the index
 * is then written once for the run, and not once for each row, and yet no transaction is long.
 */
async function copySorted({ db, pause }: Writing): Promise<void> {
  const rest = 'from sorting where (bucket, idx, field) > ($1, $2, $3) order by bucket, idx, field';
  const copy = `insert into terms (field, term, idx) select field, term, idx from (select * ${rest} limit ${SORTED_STEP})
    where true order by term, field, idx on conflict do nothing`;
  for (let last: Position | undefined = { bucket: Buffer.alloc(0), idx: 0, field: 0 }; last; await pause()) {
    const after: unknown[] = [last.bucket, last.idx, last.field];
    await run(db, copy, ...after);
    [last] = (await run<Position>(db, `select * ${rest} limit 1 offset ${SORTED_STEP - 1}`, ...after)).rows;
  }
}

/** The rows of `periods` for the entries from `$1` and before `$2`. */
export const SELECT_PERIODS = `select idx / ${PERIOD_BLOCK} as block, min(recorded_at) as min_recorded, max(recorded_at) as max_recorded,
  min(claimed_at) as min_claimed, max(claimed_at) as max_claimed from entries where idx >= $1 and idx < $2 and erasure is null group by 1`;

/** Widens each block's range of times to take in the new entries. */
export async function writePeriods(writing: Writing): Promise<void> {
  const { db, pause } = writing;
  const [least, greatest] = isSqlite(db) ? ['min', 'max'] : ['least', 'greatest'];
  const widen = (clock: string) =>
    `min_${clock} = ${least}(periods.min_${clock}, excluded.min_${clock}), max_${clock} = ${greatest}(periods.max_${clock}, excluded.max_${clock})`;
  const text = `insert into periods ${SELECT_PERIODS}
    on conflict (block) do update set ${widen('recorded')}, ${widen('claimed')}`;
  for (const { start, end } of partsOf(writing, 2 * stepOf(db))) {
    await run(db, text, start, end);
    await pause();
  }
}
