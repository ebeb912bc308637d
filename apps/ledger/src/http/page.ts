import type { Page, Paging } from '#client';

export const limitOf = ({ limit }: Paging): number => limit ?? 100;

/** Makes a page from up to one item more than its limit: the extra one only tells that there is a next page. */
export function toPage<T>(found: readonly T[], limit: number, cursorOf: (item: T) => number): Page<T> {
  const items = found.slice(0, limit);
  const last = items.at(-1);
  return { items, next: found.length > limit && last !== undefined ? String(cursorOf(last)) : null };
}
