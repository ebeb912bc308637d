import { z } from 'zod';
import { Count, RecordQuery } from '#evidence';
import { Time } from '#hacp';
import { ActionSummary } from '#rules';
import { Paging } from './schemas.js';

export const Severity = z.enum(['violation', 'notice']);

/** A log size, which stands after every item up to that size, or one item's own place. */
export const FindingCursor = z
  .string()
  .regex(/^\d{1,14}(\.\d{1,14}\.\d{1,9})?$/, "expected an earlier answer's cursor, or a log size");

/** One change to a finding. The last item with an `id` says how that finding stands. */
export const FindingItem = z.object({
  id: z.string().describe('The same in every item about one finding'),
  state: z.enum(['open', 'retracted', 'erased']),
  code: z.string(),
  severity: Severity,
  recordId: z.string().describe('The record that it is about'),
  index: Count.describe("That record's place in the log"),
  related: z.array(z.string()),
  message: z.string(),
  about: ActionSummary,
  erasure: Count.optional().describe(
    'The erasure entry that ended it. The item then holds nothing that a record said',
  ),
  logSize: Count.describe('The size that the log had when this became true'),
  changedAt: Time.describe('When the log reached that size'),
  cursor: FindingCursor.describe('Give it as cursor, to go on after this item'),
});
export type FindingItem = z.infer<typeof FindingItem>;

/** Selects findings by the record that they are about. Every filter that is given must match. */
export const FindingQuery = RecordQuery.pick({
  principal: true,
  agent: true,
  receiver: true,
  action: true,
  actionDigest: true,
  decision: true,
  from: true,
  to: true,
  clock: true,
}).extend({
  severity: Severity.optional(),
  state: z.enum(['open']).optional().describe('Only the findings that are open now, one item for each'),
});
export type FindingQuery = z.infer<typeof FindingQuery>;

export const FindingStreamQuery = FindingQuery.omit({ state: true }).extend({
  cursor: FindingCursor.optional().describe('From the beginning unless given'),
});
export type FindingStreamQuery = z.infer<typeof FindingStreamQuery>;

export const FindingPageQuery = FindingQuery.extend({
  cursor: FindingStreamQuery.shape.cursor,
  limit: Paging.shape.limit,
  order: z.enum(['asc', 'desc']).optional().describe('By logSize; asc unless given'),
});
export type FindingPageQuery = z.infer<typeof FindingPageQuery>;

export const FindingPage = z.object({
  items: z.array(FindingItem),
  next: FindingCursor.nullable(),
  cursor: FindingCursor.describe('Where to go on for later items. The last page has one too'),
});
export type FindingPage = z.infer<typeof FindingPage>;
