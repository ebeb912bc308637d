import { run, selectIn } from '#sql';
import type { ReadModels } from '#storage';
import { readModelsDamaged } from '../format/damage.js';

const PAGE_ITEMS = 1000;
const LEAST_ITEM_BYTES = 200;
/** With one more item of the largest size, still under the 1 MiB that Kafka takes at once. */
const PAGE_BYTES = 400_000;

/** Feed items as canonical JSON, from `from` and before `count`. Sizes come first, so that no more is read than fits. */
export async function readFeedItems(
  db: ReadModels,
  from: number,
  count: number,
  pageBytes = PAGE_BYTES,
): Promise<string[]> {
  if (from >= count) return [];
  async function select<T>(column: string, end: number): Promise<T[]> {
    const text = `select ${column} as value from status_facts where seq >= $1 and seq < $2 order by seq`;
    const { rows } = await run<{ value: T }>(db, text, from, end);
    if (rows.length === end - from) return rows.map(({ value }) => value);
    throw readModelsDamaged('lack feed items');
  }
  const most = Math.min(PAGE_ITEMS, Math.ceil(pageBytes / LEAST_ITEM_BYTES));
  const sizes = await select<number>('octet_length(fact)', Math.min(count, from + most));
  let bytes = 0;
  const last = sizes.findIndex((size) => (bytes += size) >= pageBytes);
  return select<string>('fact', from + (last < 0 ? sizes.length : last + 1));
}

/** The entries of the newest feed items. */
export async function readLastCutoffs(db: ReadModels, limit: number): Promise<number[]> {
  const text = `select idx from status_facts where seq is not null order by seq desc limit ${limit}`;
  return (await run<{ idx: number }>(db, text)).rows.map(({ idx }) => idx);
}

/** The feed items of these entries as canonical JSON, by index. */
export async function readFeedItemsOf(
  db: ReadModels,
  indexes: readonly number[],
): Promise<Map<number, string>> {
  const text = (list: string) => `select idx, fact from status_facts where fact <> '' and idx in ${list}`;
  const rows = await selectIn<{ idx: number; fact: string }>(db, text, indexes);
  return new Map(rows.map(({ idx, fact }) => [idx, fact]));
}
