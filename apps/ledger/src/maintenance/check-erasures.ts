import { erasedEntriesOf } from '#kinds';
import { slices } from '#sql';
import type { Stores } from '#storage';
import { linksUnder, rowsUnder } from '../core/erase/rows-under.js';
import { staleTermsOf } from '../core/erase/stale-terms.js';
import { readModelsDamaged } from '../core/format/damage.js';
import { excused, indexOfEvent, isErased, readExcuses } from '../core/format/erased.js';
import type { PlacedEvent } from '../core/format/replay.js';
import { readErased } from '../core/read-model/erasure-index.js';
import type { LogView } from '../core/read-model/log-view.js';

/**
 * Projected events as the read models must show them: erased from the erasure on, even while the event store has the
 * body. Throws unless the rows that are marked as erased are exactly those that an erasure names.
 */
export async function asErased(
  { events, readModels }: Stores,
  placed: PlacedEvent[],
): Promise<PlacedEvent[]> {
  const whole = placed.flatMap(([event]) => (isErased(event) ? [] : event.entry));
  for (const { index, kind, record } of whole) {
    if (kind !== 'erasure') continue;
    const named = erasedEntriesOf(record).map((entry) => entry.index);
    if ((await readErased(readModels, named)).size < new Set(named).size)
      throw readModelsDamaged(`show entries that entry ${index} erased`);
  }

  const marked = await readErased(
    readModels,
    whole.map(({ index }) => index),
  );
  const excuses = await readExcuses(events, marked);
  return placed.map(([event, nodes]) => {
    const index = indexOfEvent(event);
    const erasure = marked.get(index);
    if (erasure === undefined) return [event, nodes];
    if (!excuses.has(index))
      throw readModelsDamaged(`take entry ${index} for erased, and no erasure names it`);
    return [excused({ ...event, index, erasure }, excuses.get(index)), nodes];
  });
}

/**
 * The entries whose derived rows depend on when they were projected: those that an incomplete erasure names, and those
 * that are left under a closed Decision. `log` is a fresh projection.
 */
export async function unsettledEntries(log: LogView, completeBefore: number): Promise<Set<number>> {
  const unsettled = new Set<number>();
  const closed = new Set<number>();
  for (const erasure of await log.erasures.indexes()) {
    const record = await log.erasure(erasure);
    for (const { index } of record.decisions) closed.add(index);
    if (erasure < completeBefore) continue;
    for (const { index } of erasedEntriesOf(record)) unsettled.add(index);
    for (const { indexes } of await staleTermsOf(log, record, () => Promise.resolve()))
      for (const index of indexes) unsettled.add(index);
  }
  for (const some of slices([...closed], 512))
    for (const { idx } of await rowsUnder(log, await linksUnder(log, some), new Set(some)))
      unsettled.add(idx);
  return unsettled;
}
