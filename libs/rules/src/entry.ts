import { z } from 'zod';
import {
  HACP_TYPES,
  isExtensionType,
  type ExtensionType,
  type HacpRecord,
  type HacpType,
  type SignedRecord,
} from '#hacp';
import { definitionOf, KINDS, type KindName, type RecordOf } from './kinds/registry.js';

export { CoopErasure } from './kinds/coop-erasure.js';
export { CoopRecord } from './kinds/coop.js';
export { LedgerRecord, Predecessor } from './kinds/ledger.js';
export { PartyRevocation } from './kinds/party-revocation.js';

export const Kind = z.enum(Object.keys(KINDS) as [KindName, ...KindName[]]);
export type Kind = z.infer<typeof Kind>;

/** What an entry says. */
export type Content = { [K in Kind]: { kind: K; record: RecordOf<K> } }[Kind];

export type HacpContent = Extract<Content, { kind: HacpType }>;
export type ExtensionContent = Extract<Content, { kind: ExtensionType }>;
export type SignedContent = HacpContent | ExtensionContent;

/** Where and when the log took an entry. */
export interface Position {
  index: number;
  recordedAt: string;
}

export type Entry = Content & Position;

export function contentOf(record: HacpRecord): HacpContent;
export function contentOf(record: SignedRecord): SignedContent;
export function contentOf(record: SignedRecord): SignedContent {
  return { kind: record.type, record } as SignedContent;
}

export const isHacp = <T extends Content>(content: T): content is T & HacpContent =>
  (HACP_TYPES as readonly string[]).includes(content.kind);

/** Whether an entry is a reservation, an outcome or a review. */
export const isExtension = <T extends Content>(content: T): content is T & ExtensionContent =>
  isExtensionType(content.kind);

/** Whether a party signed an entry. The others are the operator's, and Co-Op entries. */
export const isSigned = <T extends Content>(content: T): content is T & SignedContent =>
  isHacp(content) || isExtension(content);

/** Whether an entry registers a key, personal or not. */
export const isKeyRegistration = <T extends Content>(
  content: T,
): content is T & { kind: 'key' | 'personal-key' } =>
  content.kind === 'key' || content.kind === 'personal-key';

/** Checks that a record has the shape that its kind demands. */
export const parseContent = (kind: Kind, record: unknown): Content =>
  ({ kind, record: definitionOf({ kind }).parse(record) }) as Content;

/** The name by which people know an entry. */
export const idOf = (content: Content): string => definitionOf(content).id(content.record);

/** The time that a record claims for itself, which is its signer's word. */
export const claimedTimeOf = (entry: Entry): string =>
  definitionOf(entry).claimedTime?.(entry.record) ?? entry.recordedAt;

/** The Decision or Mandate that an entry is, or names. */
export const chainRefOf = (entry: Entry): string | undefined => definitionOf(entry).chainRef?.(entry.record);

/** Whether entries of this kind record what was done, and not who may do it. */
export const isAction = (kind: string): boolean =>
  kind === 'action-envelope' || kind === 'receipt' || isExtensionType(kind);
