import { z } from 'zod';
import { Id, Time, Verdict } from '#hacp';
import { Kind } from '#rules';

/** Selects records, for a page of results or a bundle. Every filter that is given must match. */
export const RecordQuery = z.strictObject({
  id: Id.optional().describe("The record's own id"),
  kind: Kind.optional(),
  decision: Id.optional().describe('The Decision, and everything under it'),
  mandate: Id.optional().describe('The Mandate, and the envelopes, Receipts and revocations that name it'),
  under: Id.optional().describe('Like mandate, with every Mandate delegated from it'),
  party: Id.optional().describe('Records that the party signed, or that name it'),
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
