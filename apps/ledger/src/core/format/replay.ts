import { sameJson } from '#hacp';
import { cutoffOf, feedItemOf } from '#rules';
import { readFrom, type EventStore } from '#storage';
import { corrupt } from './damage.js';
import { decodeEvent, decodeHeader, type StoredEvent } from './event.js';
import { sameRoots, type Trees } from './trees.js';

const ENOUGH_EVENTS = 4096;
const ENOUGH_BYTES = 8 * 1024 * 1024;

/** Reads from `start` to the end of some batch, at `end` at the latest. */
export async function readBatches(store: EventStore, start: number, end: number): Promise<Uint8Array[]> {
  const events: Uint8Array[] = [];
  let bytes = 0;
  while (start + events.length < end) {
    const next = start + events.length;
    for (const event of await readFrom(store, next, end)) {
      bytes += event.length;
      const enough = events.push(event) >= ENOUGH_EVENTS || bytes >= ENOUGH_BYTES;
      if (enough && decodeHeader(event, start + events.length - 1).seal) return events;
    }
  }
  return events;
}

/** An event, and the tree nodes that its leaf completed. */
export type PlacedEvent = [event: StoredEvent, completedNodes: Uint8Array[]];

/** Whole batches, checked and laid on top of a log. */
export interface Replayed {
  trees: Trees;
  events: PlacedEvent[];
}

export function replayOnto(base: Trees, events: readonly Uint8Array[]): Replayed {
  const replayed: Replayed = { trees: base.copy(), events: [] };
  replay(replayed.trees, events, (...placed) => replayed.events.push(placed));
  return replayed;
}

/** Adds whole batches to the trees, recomputing from the stored bytes everything that the events claim. */
export function replay(
  trees: Trees,
  events: readonly Uint8Array[],
  each: (event: StoredEvent, nodes: Uint8Array[]) => void,
): void {
  let batchStart = trees.log.size;
  for (const data of events) {
    const index = trees.log.size;
    const event = decodeEvent(data, index);
    const { feed, seal } = event.header;
    const cutoff = cutoffOf(event.entry);
    const expected = cutoff && feedItemOf(cutoff, trees.feed.size, feed?.standing ?? 'effective');
    if ((feed ?? expected) && !sameJson(feed ?? null, expected ?? null)) {
      throw corrupt(index, 'has a feed item that does not match its record');
    }
    each(event, trees.append(event.leafHash, feed, event.leaf.kind));
    if (!seal) continue;
    if (!sameRoots(seal, trees.roots()))
      throw corrupt(index, `closes a batch, from event ${batchStart}, that does not give its root`);
    batchStart = trees.log.size;
  }
  if (batchStart !== trees.log.size) throw corrupt(trees.log.size - 1, 'should close a batch and does not');
}
