import { z } from 'zod';
import { Id, Time } from '#hacp';
import { Standing } from './authority.js';
import type { Entry } from './entry.js';
import { definitionOf } from './kinds/registry.js';

export const Cause = z.enum(['revocation', 'key-compromise', 'party-revocation']);
export type Cause = z.infer<typeof Cause>;

const times = { index: z.int().min(0), effectiveAt: Time, createdAt: Time, recordedAt: Time };
const revocation = z.object({ cause: z.literal('revocation'), id: Id, objectRef: Id, issuer: Id, ...times });
const keyCompromise = z.object({ cause: z.literal('key-compromise'), verificationMethod: Id, ...times });
const partyRevocation = z.object({ cause: z.literal('party-revocation'), party: Id, ...times });

/** Something in the log that can end a chain. It never holds the reason. */
export type Cutoff = z.infer<typeof revocation | typeof keyCompromise | typeof partyRevocation>;

const inFeed = { v: z.literal(1), seq: z.int().min(0), standing: Standing };

/** A cutoff as the feed carries it. `standing` is as it was when the entry was appended, and only a hint. */
export const FeedItem = z.discriminatedUnion('cause', [
  revocation.extend(inFeed),
  keyCompromise.extend(inFeed),
  partyRevocation.extend(inFeed),
]);
export type FeedItem = z.infer<typeof FeedItem>;

export function cutoffOf(entry: Entry): Cutoff | undefined {
  const terms = definitionOf(entry).cutoff?.(entry.record);
  return terms && { ...terms, index: entry.index, recordedAt: entry.recordedAt };
}

export const feedItemOf = (cutoff: Cutoff, seq: number, standing: Standing): FeedItem => ({
  v: 1,
  seq,
  standing,
  ...cutoff,
});

/** Names what a cutoff is aimed at, keeping apart an object, a key and a party that share an id. */
export const target = (cause: Cause, id: string): string => `${cause} ${id}`;

export function targetOf(cutoff: Cutoff): string {
  if (cutoff.cause === 'revocation') return target(cutoff.cause, cutoff.objectRef);
  return target(cutoff.cause, cutoff.cause === 'key-compromise' ? cutoff.verificationMethod : cutoff.party);
}
