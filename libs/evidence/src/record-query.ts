import { z } from 'zod';
import { Digest, Id, Time, Verdict } from '#hacp';
import { Kind } from '#rules';

/** Selects records, for a page of results or a bundle. Every filter that is given must match. */
export const RecordQuery = z.strictObject({
  id: Id.optional().describe("The record's own id"),
  kind: Kind.optional(),
  decision: Id.optional().describe('The Decision, and everything under it'),
  mandate: Id.optional().describe('The Mandate, and the actions and revocations that name it'),
  under: Id.optional().describe('Like mandate, with every Mandate delegated from it'),
  party: Id.optional().describe('Records that the party signed, or that name it'),
  principal: Id.optional().describe(
    'Decisions with that principal or organization, and everything under them',
  ),
  agent: Id.optional().describe(
    'Mandates that it holds or issued, their revocations, its envelopes, and their Receipts and extension records',
  ),
  receiver: Id.optional().describe('Receipts, reservations and outcomes that it signed, and their envelopes'),
  action: Id.optional().describe('Envelopes of that action.type, and their Receipts and extension records'),
  actionDigest: Digest.optional().describe('That one envelope, and its Receipts and extension records'),
  verdict: Verdict.optional(),
  from: Time.optional().describe('Inclusive'),
  to: Time.optional().describe('Exclusive'),
  clock: z
    .enum(['recorded', 'claimed'])
    .optional()
    .describe("Which time from and to compare: the ledger's (the default), or the one in the record"),
});
export type RecordQuery = z.infer<typeof RecordQuery>;

export const BundleQuery = RecordQuery.extend({
  disclose: z
    .enum(['true'])
    .optional()
    .describe('Include the content of Co-Op entries. Needs the role disclose'),
});
export type BundleQuery = z.infer<typeof BundleQuery>;
