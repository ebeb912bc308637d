import { run } from '#sql';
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
