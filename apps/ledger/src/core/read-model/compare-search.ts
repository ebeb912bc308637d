import { createHash } from 'node:crypto';
import { toBase64 } from '#bytes';
import { placeholders, run } from '#sql';
import type { ReadModels, ReadModelTables } from '#storage';
import { KEPT_FIELDS } from './sweep-search.js';
import { SELECT_PERIODS } from './term-writer.js';

const PAGE = 4096;

type Row = Record<string, unknown>;

/** Each table's key, and the entry that made a row true. */
const TABLES = {
  terms: { key: ['term', 'field', 'idx'], since: (row: Row) => row.since ?? row.idx },
  aliases: { key: ['receipt'], since: (row: Row) => row.idx },
};

const ALL_TABLES = { ...TABLES, budget_facts: { key: ['name', 'idx'], since: (row: Row) => row.idx } };

/**
 * The first search table in which stored read models differ from ones that were projected afresh, in the first
 * `size` entries. Either may reach further.
 */
export async function differingSearchTable(
  stored: ReadModels,
  fresh: ReadModels,
  size: number,
  unsettled?: ReadonlySet<number>,
): Promise<string | undefined> {
  for (const table of Object.keys(TABLES) as (keyof typeof TABLES)[])
    if (await differsIn(table, stored, fresh, size, unsettled)) return table;
  return (await coversPeriods(stored, fresh, size)) ? undefined : 'periods';
}

/** Whether a table that is ordered by another key than `idx` differs, in the rows of the first `size` entries. */
export const differsIn = async (
  table: keyof typeof ALL_TABLES,
  stored: ReadModels,
  fresh: ReadModels,
  size: number,
  unsettled?: ReadonlySet<number>,
): Promise<boolean> =>
  (await digestOfTable(stored, table, size, unsettled)) !==
  (await digestOfTable(fresh, table, size, unsettled));

/** The rows that stay whatever is erased are always compared. */
const isUnsettled = (row: Row, unsettled?: ReadonlySet<number>): boolean =>
  unsettled?.has(Number(row.receipt ?? row.idx)) === true &&
  !KEPT_FIELDS.includes(row.field as number) &&
  row.fact !== '';

async function digestOfTable(
  db: ReadModels,
  table: keyof typeof ALL_TABLES,
  size: number,
  unsettled?: ReadonlySet<number>,
): Promise<string> {
  const { key, since } = ALL_TABLES[table];
  const hash = createHash('sha256');
  for (let last: Row | undefined; ;) {
    const after = last ? `where (${key.join()}) > ${placeholders(0, key.length)}` : '';
    const values = last ? key.map((column) => last?.[column]) : [];
    const { rows } = await run<Row>(
      db,
      `select * from ${table} ${after} order by ${key.join()} limit ${PAGE}`,
      ...values,
    );
    for (const row of rows)
      if (Number(since(row)) < size && !isUnsettled(row, unsettled)) hash.update(textOfRow(row));
    if (rows.length < PAGE) return hash.digest('hex');
    last = rows.at(-1);
  }
}

/** A block's range of times may be wider than it need be, since that hides nothing from a search. */
async function coversPeriods(stored: ReadModels, fresh: ReadModels, size: number): Promise<boolean> {
  const blocks = new Map(
    (await stored.selectFrom('periods').selectAll().execute()).map((row) => [row.block, row]),
  );
  const { rows } = await run<ReadModelTables['periods']>(fresh, SELECT_PERIODS, 0, size);
  return rows.every((needed) => {
    const row = blocks.get(needed.block);
    return (['recorded', 'claimed'] as const).every(
      (clock) =>
        row && row[`min_${clock}`] <= needed[`min_${clock}`] && row[`max_${clock}`] >= needed[`max_${clock}`],
    );
  });
}

/** A row in a form that is the same for every dialect and order of columns. */
export const textOfRow = (row: object): string =>
  JSON.stringify(
    Object.entries(row)
      .map(([name, value]: [string, unknown]) => [
        name,
        value instanceof Uint8Array ? toBase64(value) : value,
      ])
      .sort(),
  );
