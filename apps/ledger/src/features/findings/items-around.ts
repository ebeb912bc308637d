import { groupBy, unique } from '#rules';
import { slices } from '#sql';
import type { FindingIndex } from '../../core/index.js';
import { parseRow, type ParsedRow } from './stored-finding.js';

const ENTRIES_AT_ONCE = 128;

/** For each of these entries, and each other one whose findings may tell of one of them: its index, and its items in order. */
export async function* itemsAround(
  stored: FindingIndex,
  indexes: readonly number[],
  pause: () => Promise<void>,
): AsyncGenerator<[number, ParsedRow[]][]> {
  const all = unique([...indexes, ...(await stored.dependentsOf(indexes, pause))]);
  for (const some of slices(all, ENTRIES_AT_ONCE)) {
    const items = groupBy((await stored.about(some)).map(parseRow), ({ index }) => index);
    yield some.map((index) => [index, items.of(index)]);
    await pause();
  }
}
