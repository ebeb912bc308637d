import type { Page, Paging } from '#api';
import { slices } from '#sql';

/** A page of large items ends early, soon after this size. */
export const PAGE_BYTES = 4 * 1024 * 1024;

export const limitOf = ({ limit }: Paging): number => limit ?? 100;

/** Makes a page from up to one item more than its limit: the extra one only tells that there is a next page. */
export function toPage<T>(found: readonly T[], limit: number, cursorOf: (item: T) => number): Page<T> {
  const items = found.slice(0, limit);
  const last = items.at(-1);
  return { items, next: found.length > limit && last !== undefined ? String(cursorOf(last)) : null };
}

/** Like `toPage`, for rows whose items must be loaded, one for each row that is still there. It stops loading once the page is large. */
export async function fillPage<Row extends { idx: number }, T>(
  rows: readonly Row[],
  limit: number,
  load: (rows: Row[]) => Promise<T[]>,
): Promise<Page<T>> {
  const items: T[] = [];
  let [bytes, read] = [0, 0];
  for (const some of slices(rows.slice(0, limit), 32)) {
    const loaded = await load(some);
    items.push(...loaded);
    read += some.length;
    if ((bytes += JSON.stringify(loaded).length) > PAGE_BYTES) break;
  }
  return { items, next: toPage(rows, read, ({ idx }) => idx).next };
}
