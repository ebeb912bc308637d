import { LRUCache } from 'lru-cache';
import {
  applyKeyChange,
  keyStateOf,
  type KeyChange,
  type KeyRecord,
  type KeySparing,
  type KeyState,
  type Link,
} from '#rules';
import type { ReadModelTables } from '#storage';

export type IndexedLink = Link & { index: number };

/** A recorded link never changes, so one cache serves every snapshot until the next erasure. */
export type LinkCache = LRUCache<string, IndexedLink>;
export const linkCache = (): LinkCache => new LRUCache({ maxSize: 16 * 1024 * 1024 });

export interface KeyHistory {
  state: KeyState;
  /** The entries that registered and changed the key. */
  indexes: number[];
}

/** A row of `links` or `keys`. */
export interface FactRow {
  idx: number;
  fact: string;
}

export const ENTRY_COLUMNS =
  'idx, kind, digest, signer, ref, action, verdict, action_type, claimed_at, recorded_at, erasure';
export type EntryRow = Pick<
  ReadModelTables['entries'],
  | 'idx'
  | 'kind'
  | 'digest'
  | 'signer'
  | 'ref'
  | 'action'
  | 'verdict'
  | 'action_type'
  | 'claimed_at'
  | 'recorded_at'
  | 'erasure'
>;

export const linkOfRow = ({ idx, fact }: FactRow): IndexedLink =>
  Object.assign(JSON.parse(fact) as Link, { index: idx });

/** Applies each key's changes to its registration. */
export function keysOfRows(rows: readonly FactRow[]): Map<string, KeyHistory> {
  const keys = new Map<string, KeyHistory>();
  for (const { idx, fact } of rows.toSorted((a, b) => a.idx - b.idx)) {
    const record = JSON.parse(fact) as KeyRecord | KeyChange | KeySparing;
    const key = keys.get(record.verificationMethod);
    if ('publicKeyJwk' in record)
      keys.set(record.verificationMethod, key ?? { state: keyStateOf(record), indexes: [idx] });
    else if (key)
      keys.set(record.verificationMethod, {
        state: 'change' in record ? applyKeyChange(key.state, record) : { ...key.state, spared: true },
        indexes: [...key.indexes, idx],
      });
  }
  return keys;
}

/** The ids that a link points up to. */
export const refsOf = (link: Link): string[] =>
  link.kind === 'decision'
    ? []
    : [link.decisionRef, ...(link.parentRef === undefined ? [] : [link.parentRef])];
