import { sameJson } from '#hacp';
import type { ErasedEntry } from '#kinds';
import { cutoffOf, feedItemOf } from '#rules';
import { readFrom, type EventStore } from '#storage';
import { corrupt } from './damage.js';
import {
  claimsAmong,
  decodeEventOrErased,
  excused,
  isErased,
  readExcuses,
  type ExcusedEvent,
} from './erased.js';
import { decodeHeader, type StoredEvent } from './event.js';
import { sameRoots, type Trees } from './trees.js';

const ENOUGH_EVENTS = 4096;
const ENOUGH_BYTES = 8 * 1024 * 1024;

/** Whole batches, as they are stored. */
export interface StoredBatches {
  events: readonly Uint8Array[];
  /** What erasures say of the events that have no body, by index. */
  excuses?: ReadonlyMap<number, ErasedEntry>;
}

/** Gives the size of the last checkpoint that was signed. */
export type SignedSize = () => Promise<number>;

/**
 * Reads from `start` to the end of some batch, at `end` at the latest. `lastErasure` is the latest entry that one of them
 * has lost its body to, or 0. With `signedSize`, each such erasure must be under a checkpoint.
 */
export async function readBatches(
  store: EventStore,
  start: number,
  end: number,
  signedSize?: SignedSize,
): Promise<StoredBatches & { lastErasure: number }> {
  const events = await readEvents(store, start, end);
  const claims = claimsAmong(events, start);
  if (signedSize) await checkSigned(claims, signedSize);
  return { events, excuses: await readExcuses(store, claims), lastErasure: Math.max(0, ...claims.values()) };
}

/** The ledger removes a body only after it has signed the erasure. `claims` gives each event's erasure, by its index. */
export async function checkSigned(
  claims: ReadonlyMap<number, number>,
  signedSize: SignedSize,
): Promise<void> {
  // A successor log has signed nothing when it is first projected.
  const signed = (claims.size > 0 && (await signedSize())) || Infinity;
  for (const [index, erasure] of claims)
    if (erasure >= signed)
      throw corrupt(
        index,
        `has no body, and no checkpoint in the state covers its erasure, entry ${erasure}`,
      );
}

async function readEvents(store: EventStore, start: number, end: number): Promise<Uint8Array[]> {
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
export type PlacedEvent = [event: StoredEvent | ExcusedEvent, completedNodes: Uint8Array[]];

/** Whole batches, checked and laid on top of a log. */
export interface Replayed {
  trees: Trees;
  events: PlacedEvent[];
}

export function replayOnto(base: Trees, batches: StoredBatches): Replayed {
  const replayed: Replayed = { trees: base.copy(), events: [] };
  replay(replayed.trees, batches, (...placed) => replayed.events.push(placed));
  return replayed;
}

/** Adds whole batches to the trees, recomputing from the stored bytes everything that the events claim. */
export function replay(
  trees: Trees,
  { events, excuses }: StoredBatches,
  each: (...placed: PlacedEvent) => void,
): void {
  let batchStart = trees.log.size;
  for (const data of events) {
    const index = trees.log.size;
    const decoded = decodeEventOrErased(data, index);
    const event = isErased(decoded)
      ? excused(decoded, excuses?.get(index))
      : withTrueFeedItem(decoded, trees);
    const { feed, seal } = event.header;
    each(event, trees.append(event.leafHash, feed, event.leaf.kind));
    if (!seal) continue;
    if (!sameRoots(seal, trees.roots()))
      throw corrupt(index, `closes a batch, from event ${batchStart}, that does not give its root`);
    batchStart = trees.log.size;
  }
  if (batchStart !== trees.log.size) throw corrupt(trees.log.size - 1, 'should close a batch and does not');
}

function withTrueFeedItem(event: StoredEvent, trees: Trees): StoredEvent {
  const { feed } = event.header;
  const cutoff = cutoffOf(event.entry);
  const expected = cutoff && feedItemOf(cutoff, trees.feed.size, feed?.standing ?? 'effective');
  if ((feed ?? expected) && !sameJson(feed ?? null, expected ?? null))
    throw corrupt(event.entry.index, 'has a feed item that does not match its record');
  return event;
}
