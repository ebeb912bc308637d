import { digestOf, Refusal } from '#hacp';
import { erasedEntriesOf, type ErasedEntry, type Erasure } from '#kinds';
import { slices } from '#sql';
import type { EventStore } from '#storage';
import { leafHash } from '#tlog';
import { corrupt } from './damage.js';
import { decodeEvent, decodeHeader, decodeLeaf, withHeader, type StoredEvent } from './event.js';

/** An event whose body is never served, whether or not the event store still holds it. */
export interface ErasedEvent extends Pick<StoredEvent, 'header' | 'leaf' | 'leafBytes' | 'leafHash'> {
  index: number;
  /** The index of the `erasure` entry that names it. */
  erasure: number;
}

/** An event without a body, and what its erasure says of it. */
export interface ExcusedEvent extends ErasedEvent {
  named: ErasedEntry;
}

export const isErased = <T extends object>(event: T): event is Extract<T, ErasedEvent> => 'erasure' in event;

export const indexOfEvent = (event: ErasedEvent | Pick<StoredEvent, 'entry'>): number =>
  isErased(event) ? event.index : event.entry.index;

export const entryErased = ({ index, erasure }: Pick<ErasedEvent, 'index' | 'erasure'>): Refusal =>
  new Refusal('ERASED', `entry ${index} was erased by entry ${erasure}`);

/** For a reader that cannot go on without the body. */
export function withBody<T extends object>(event: T): Exclude<T, ErasedEvent> {
  if (isErased(event)) throw entryErased(event);
  return event as Exclude<T, ErasedEvent>;
}

export const notErased = (index: number) => corrupt(index, 'has no body, and no erasure names it');

const [LF, SPACE] = [0x0a, 0x20];
const bodyStartOf = (data: Uint8Array): number => data.indexOf(LF, data.indexOf(LF) + 1) + 1;

/** A store may pad an overwritten event with spaces. */
export function hasNoBody(data: Uint8Array): boolean {
  const last = data.at(-1);
  return (last === LF || last === SPACE) && data.subarray(bodyStartOf(data)).every((byte) => byte === SPACE);
}

/** Like `decodeEvent`. That an event is erased is only its header's word, which the caller must check. */
export function decodeEventOrErased(data: Uint8Array, index: number): StoredEvent | ErasedEvent {
  if (!hasNoBody(data)) return decodeEvent(data, index);
  const header = decodeHeader(data, index);
  if (header.erasure === undefined) throw notErased(index);
  const leafBytes = data.subarray(data.indexOf(LF) + 1, bodyStartOf(data) - 1);
  return {
    index,
    erasure: header.erasure,
    header,
    leaf: decodeLeaf(data, index),
    leafBytes,
    leafHash: leafHash(leafBytes),
  };
}

/** The same header and leaf, with the index of the erasure in place of the body. */
export function withoutBody(data: Uint8Array, index: number, erasure: number): Uint8Array {
  return withHeader(data.subarray(0, bodyStartOf(data)), { ...decodeHeader(data, index), erasure });
}

/** The record of the `erasure` entry at an index, if that is one. Checking its leaf against the tree is up to the caller. */
export async function readErasure(store: EventStore, index: number): Promise<Erasure | undefined> {
  const [data = new Uint8Array()] = await store.read([index]);
  const event = decodeEventOrErased(data, index);
  return !isErased(event) && event.entry.kind === 'erasure' ? event.entry.record : undefined;
}

/** For those of these events that have no body: the erasure that each one's header names, by its index. */
export function claimsAmong(events: readonly Uint8Array[], start: number): Map<number, number> {
  const claims = new Map<number, number>();
  for (const [i, data] of events.entries()) {
    const erasure = hasNoBody(data) ? decodeHeader(data, start + i).erasure : undefined;
    if (erasure !== undefined) claims.set(start + i, erasure);
  }
  return claims;
}

/** What the erasures say of the entries that they are claimed to name, by index. A false claim is left out. */
export async function readExcuses(
  store: EventStore,
  claims: ReadonlyMap<number, number>,
): Promise<Map<number, ErasedEntry>> {
  const excuses = new Map<number, ErasedEntry>();
  if (claims.size === 0) return excuses;
  const { size } = await store.head();
  for (const erasure of new Set(claims.values())) {
    const record = erasure < size ? await readErasure(store, erasure) : undefined;
    for (const entry of record ? erasedEntriesOf(record) : [])
      if (entry.index < erasure && claims.get(entry.index) === erasure) excuses.set(entry.index, entry);
  }
  return excuses;
}

/** Throws unless an erasure names the event, with the kind and the feed item that it has. */
export function excused(event: ErasedEvent, named: ErasedEntry | undefined): ExcusedEvent {
  if (named?.kind !== event.leaf.kind) throw notErased(event.index);
  const { feed, coop } = event.header;
  if (coop ?? named.feedItem !== (feed && digestOf(feed)))
    throw corrupt(event.index, 'has a feed item that does not match its erasure');
  return { ...event, named };
}

/** The indexes of the `erasure` entries before `size`, in log order. Each one's batch leads to the one before. */
export async function erasuresIn(store: EventStore, size: number): Promise<number[]> {
  const indexes: number[] = [];
  for (let end = size; end > 0;) {
    const [last = new Uint8Array()] = await store.read([end - 1]);
    const index = decodeHeader(last, end - 1).seal?.erasure;
    if (index === undefined) break;
    if (index >= end) throw corrupt(end - 1, 'names a later erasure as the last');
    indexes.push((end = index));
  }
  return indexes.reverse();
}

const EVENTS_AT_ONCE = 64;

/**
 * Removes from a store the bodies that one erasure names. Gives false if it holds any and cannot be changed. It goes
 * from the last to the first, so whoever finds a reservation's body finds those of its envelope and its chain too.
 */
export async function overwriteBodies(
  store: EventStore,
  erasure: number,
  record: Erasure,
  pause?: () => Promise<void>,
): Promise<boolean> {
  const entries = erasedEntriesOf(record).sort((a, b) => b.index - a.index);
  for (const some of slices(entries, EVENTS_AT_ONCE)) {
    const stored = await store.read(some.map(({ index }) => index));
    const changes = some.flatMap(({ index }, i) => {
      const data = stored[i] ?? new Uint8Array();
      return hasNoBody(data) ? [] : [{ index, data: withoutBody(data, index, erasure) }];
    });
    if (changes.length > 0 && !store.overwrite) return false;
    // A crash here leaves some bodies, which are not served. The next run passes over those that are gone.
    if (changes.length > 0) await store.overwrite?.(changes);
    await pause?.();
  }
  return true;
}
