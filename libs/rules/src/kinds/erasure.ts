import { z } from 'zod';
import { checkAs, Digest, EXTENSION_TYPES, HACP_TYPES, quote, Refusal } from '#hacp';
import type { KindDefinition } from './definition.js';

/** The kinds that a party signs. The operator's entries are never erased, and a Co-Op session has an erasure of its own. */
export const ErasableKind = z.enum([...HACP_TYPES, ...EXTENSION_TYPES]);
export type ErasableKind = z.infer<typeof ErasableKind>;

/** The most entries that one `erasure` entry names. Projecting it holds up other writes, so it must be quick. */
export const MAX_ERASED_ENTRIES = 500;
export const MAX_ERASURE_REASON = 1000;

const Index = z.int().min(1);

/** All that stays known of an erased entry, beside its leaf and its feed item. */
export const ErasedEntry = z
  .strictObject({
    index: Index,
    kind: ErasableKind,
    /** The digest of the record's id, as a JSON string. */
    id: Digest,
    /** The record's digest, by which a copy that is sent again is known. */
    digest: Digest,
    /** For a Decision or Mandate: the entries of the cutoffs that decide its status. */
    cutoffs: z.array(Index).min(1).max(3).optional(),
    /** For a revocation: the digest of its feed item, which can no longer be checked against its body. */
    feedItem: Digest.optional(),
  })
  .refine(({ kind, feedItem }) => (kind === 'revocation') === (feedItem !== undefined), {
    message: 'a revocation has a feedItem, and no other kind has one',
  });
export type ErasedEntry = z.infer<typeof ErasedEntry>;

/** A Decision, and what one entry erases under it. Its own entry is among the last to go. */
export const ErasedDecision = z.strictObject({
  index: Index,
  id: Digest,
  /** The digests of its principal and organization. Empty once its own entry is erased. */
  owners: z.array(Digest).max(2),
  /** The digests of those who signed these entries, and of their Mandates' subjects and audiences. Absent if too many. */
  parties: z.array(Digest).optional(),
  /** The open violations under it that no earlier erasure has counted. */
  violations: z.int().min(0),
  entries: z.array(ErasedEntry).min(1),
});
export type ErasedDecision = z.infer<typeof ErasedDecision>;

export const Erasure = z.strictObject({
  reason: z.string().min(1).max(MAX_ERASURE_REASON),
  decisions: z.array(ErasedDecision).min(1),
});
export type Erasure = z.infer<typeof Erasure>;

export const erasedEntriesOf = ({ decisions }: Erasure): ErasedEntry[] =>
  decisions.flatMap(({ entries }) => entries);

export const idErased = (id: string): Refusal =>
  new Refusal('ERASED', `${quote(id)} is erased, with everything under it`);

/** By itself it is never admitted. The ledger makes it, from what it has found out about the chains. */
export const erasureKind: KindDefinition<Erasure> = {
  parse: (value) => checkAs(Erasure, value, 'MALFORMED_RECORD'),
  limited: () => ({}),
  needs: () => ({}),
  refusal: () =>
    new Refusal('TYPE_NOT_SUPPORTED', 'only the ledger writes an erasure, for POST /v1/erasures'),
  refusesRepeats: true,
  indexed: () => ({}),
  id: ({ decisions }) => decisions[0]?.id ?? '',
};
