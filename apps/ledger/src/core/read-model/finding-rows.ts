import type { ReadModelTables } from '#storage';
import { KEY_BYTES, keyFromText, keyText } from './lookup-key.js';

/** Orders the changes to findings. It follows from the log alone, so it is the same after a rebuild. */
export interface Place {
  /** The end of the batch that caused the change. */
  logSize: number;
  /** The entry that the finding is about. */
  index: number;
  /** Tells apart the changes that share both of those. */
  ordinal: number;
}

/** A change to a finding, as the read models hold it. They never look inside `item`. */
export interface FindingRow extends Place {
  isViolation: boolean;
  /** What a search finds it by, in the form that `keyText` gives. */
  terms: string[];
  item: string;
}

/** In `finding_sources`, for what an earlier release judged. */
export const ANY_SOURCE = -1;

/** The place after every change up to a log size. */
export const placeAfter = (logSize: number): Place => ({ logSize, index: 2 ** 48 - 1, ordinal: 0 });

/** Bytes that sort as the places do. */
export function placeBytes({ logSize, index, ordinal }: Place): Buffer {
  const bytes = Buffer.allocUnsafe(16);
  bytes.writeUIntBE(logSize, 0, 6);
  bytes.writeUIntBE(index, 6, 6);
  bytes.writeUInt32BE(ordinal, 12);
  return bytes;
}

export function placeOf(stored: Uint8Array): Place {
  const bytes = Buffer.from(stored);
  return { logSize: bytes.readUIntBE(0, 6), index: bytes.readUIntBE(6, 6), ordinal: bytes.readUInt32BE(12) };
}

export const comparePlaces = (a: Place, b: Place): number =>
  a.logSize - b.logSize || a.index - b.index || a.ordinal - b.ordinal;

/** The numbers are stored. With a lane of their own, a few open violations are found without reading the notices. */
export const laneOf = (isViolation: boolean, isOpen: boolean): number =>
  (isOpen ? 0 : 2) + (isViolation ? 0 : 1);

export const storedRowOf = (row: FindingRow): ReadModelTables['findings'] => ({
  place: placeBytes(row),
  idx: row.index,
  lane: laneOf(row.isViolation, true),
  terms: keyFromText(row.terms.join('')),
  item: row.item,
});

export function rowOfStored({ place, lane, terms, item }: ReadModelTables['findings']): FindingRow {
  const { logSize, index, ordinal } = placeOf(place);
  return {
    logSize,
    index,
    ordinal,
    isViolation: lane === laneOf(true, true),
    terms: Array.from({ length: terms.length / KEY_BYTES }, (_, i) =>
      keyText(terms.subarray(i * KEY_BYTES, (i + 1) * KEY_BYTES)),
    ),
    item,
  };
}
