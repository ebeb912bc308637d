import type { Snapshot } from '../../core/index.js';
import { bisect } from './bisect.js';

/** When an entry was recorded, or `undefined` if the log does not reach it. */
export async function recordedAt(snapshot: Snapshot, index: number): Promise<number | undefined> {
  const [event] = index < snapshot.size ? await snapshot.eventsOrErased([index]) : [];
  return event && Date.parse(event.leaf.recordedAt);
}

/** Entry 0 is passed over. It causes no event, and in a successor log it is newer than the entries after it. */
export const firstIndexFrom = (snapshot: Snapshot, time: number): Promise<number> =>
  bisect(1, snapshot.size, async (index) => ((await recordedAt(snapshot, index)) ?? Infinity) >= time);
