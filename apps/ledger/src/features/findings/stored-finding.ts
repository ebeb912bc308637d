import { LRUCache } from 'lru-cache';
import type { FindingItem } from '#api';
import { digestOf } from '#hacp';
import { lookupText, placeAfter, type FindingRow, type Place } from '../../core/index.js';

/** What a row's `item` holds. */
export interface StoredFinding extends Pick<
  FindingItem,
  'state' | 'code' | 'recordId' | 'related' | 'message' | 'about' | 'changedAt' | 'erasure'
> {
  /** Tells apart the findings with one code about one entry. */
  variant?: string;
  /** The entry's times, for the filters `from` and `to`. */
  recorded: number;
  claimed: number;
  /** The log indexes of the chain that the entry was judged under, and whether that chain is whole. */
  chain: number[];
  isWhole: boolean;
  /** The log indexes of the envelope, and of the other entries that the finding tells of. */
  envelope?: number;
  quotes: number[];
  /** For a finding about a cited Co-Op entry: the digest of its session. */
  session?: string;
  /** If it is about entries of several sessions, the digests of the rest. */
  otherSessions?: string[];
  /** It only gives a total's new sum, and the next such item replaces it. */
  restates?: true;
  /** The finding's id, once an erasure has taken the `variant` that it is made from. */
  id?: string;
  /** An erasure has taken its text. A later item takes its place. */
  isHidden?: true;
  /** Its entry is under one chain and names another, so the owners of neither may be told of it once those are erased. */
  hasTwoChains?: true;
}

export interface ParsedRow extends FindingRow {
  finding: StoredFinding;
}

export const parseRow = (row: FindingRow): ParsedRow =>
  Object.assign(row, { finding: JSON.parse(row.item) as StoredFinding });

/** The entries that an item tells of, beyond the one that it is about and that one's chain. */
export const toldOf = ({ finding: { envelope, quotes } }: ParsedRow): number[] =>
  envelope === undefined ? quotes : [envelope, ...quotes];

/** What stays the same in all items about one finding. A violation that becomes a notice is another finding. */
export const identityOf = (
  index: number,
  isViolation: boolean,
  { code, variant = '' }: Pick<StoredFinding, 'code' | 'variant'>,
): string => `${index} ${isViolation} ${code} ${variant}`;

/** The `id` in every item about one finding of the log named `origin`. */
export function findingIdOf({ index, isViolation, finding }: ParsedRow, origin: string): string {
  if (finding.id !== undefined) return finding.id;
  const name = digestOf([origin, identityOf(index, isViolation, finding)]);
  return `fnd_${name.slice('sha256:'.length, 'sha256:'.length + 22)}`;
}

/** Of some entries' items, in order, the last about each finding. */
export const lastAmong = (rows: readonly ParsedRow[]): ParsedRow[] => [
  ...new Map(rows.map((row) => [identityOf(row.index, row.isViolation, row.finding), row])).values(),
];

/** Of some entries' items, in order, those that are open and that no later one follows. */
export const openAmong = (rows: readonly ParsedRow[]): ParsedRow[] =>
  lastAmong(rows).filter(({ finding }) => finding.state === 'open');

/** The filters that the index serves. `actionDigest` is not among them, since its terms would scatter all over it. */
export const INDEXED_FILTERS = ['decision', 'agent', 'principal', 'receiver', 'action'] as const;

/** Parties and Decisions recur, so their terms are hashed once. */
const terms = new LRUCache<string, string>({
  maxSize: 1024 * 1024,
  sizeCalculation: (_, text) => text.length,
  memoMethod: (text) => lookupText(text),
});

export const termOf = (filter: (typeof INDEXED_FILTERS)[number], value: string): string =>
  terms.memo(`${filter} ${value}`);

/** Every item is filed under this. */
export const ANY_TERM = lookupText('');

export const cursorOf = ({ logSize, index, ordinal }: Place): string =>
  index === placeAfter(0).index ? String(logSize) : `${logSize}.${index}.${ordinal}`;

export function placeOfCursor(cursor: string): Place {
  const [logSize = 0, index, ordinal = 0] = cursor.split('.').map(Number);
  return index === undefined ? placeAfter(logSize) : { logSize, index, ordinal };
}
