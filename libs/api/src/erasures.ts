import { z } from 'zod';
import { Count } from '#evidence';
import { Digest, Id, Time } from '#hacp';
import { MAX_ERASURE_REASON } from '#kinds';
import { isOverlongId, LIMITS } from '#rules';
import { Paging } from './schemas.js';

export const ERASURE_LIMITS = {
  reasonCharacters: MAX_ERASURE_REASON,
  /** A request takes no further Decision once it has this many, or this many entries. */
  decisionsPerRequest: 20_000,
  entriesPerRequest: 1_000_000,
  /** How many of the things that stay are listed. All are counted. */
  keptListed: 1000,
} as const;

const Reason = z.string().max(ERASURE_LIMITS.reasonCharacters).regex(/\S/, 'expected some text');
const Target = Id.refine((id) => !isOverlongId(id), `expected at most ${LIMITS.idBytes} bytes`);

const hasOne = (...values: unknown[]): boolean => values.filter((value) => value !== undefined).length === 1;

export const ErasureRequest = z
  .strictObject({
    decision: Id.optional().describe('One Decision'),
    principal: Id.optional().describe('Every Decision with this principal. An organization does not count'),
    before: Time.max(LIMITS.timeCharacters)
      .optional()
      .describe("Every chain that ended, and was last added to, before this time by the ledger's clock"),
    reason: Reason.describe('Logged for good, so it should name no person'),
    dryRun: z.boolean().optional().describe('Only say what would go'),
    plan: Digest.optional().describe("A dry run's `plan`. Nothing is erased unless exactly that would be"),
  })
  .refine(
    ({ decision, principal, before }) => hasOne(decision, principal, before),
    'give exactly one of decision, principal and before',
  );
export type ErasureRequest = z.infer<typeof ErasureRequest>;

/** Why something stays. docs/erasure.md explains each. */
export const KeptReason = z.enum([
  'LIVE',
  'HELD',
  'RECENT',
  'OTHER_PRINCIPAL',
  'OTHER_CHAIN',
  'SESSION_SHARED',
  'SESSION_NOT_OWN',
  'NO_DECISION',
  'CHANGED',
]);
export type KeptReason = z.infer<typeof KeptReason>;

export const Kept = z.object({
  reason: KeptReason,
  decision: Id.optional().describe('The Decision that stays, or that the rest of this item is about'),
  session: z.string().optional().describe("A Co-Op session's id"),
  entries: Count.optional().describe('How many records stay, if the item is about records'),
  detail: z.string(),
});
export type Kept = z.infer<typeof Kept>;

export const ErasureReport = z.object({
  state: z
    .enum(['planned', 'logged', 'finished'])
    .describe('planned: nothing has changed. logged: nothing is served any more. finished: overwritten too'),
  plan: Digest.describe('Stands for exactly these entries and sessions'),
  entries: Count,
  kinds: z.record(z.string(), Count).describe('The entries, by kind'),
  indexes: z.array(z.array(Count).length(2)).describe('The entries, as the first and last index of each run'),
  violations: Count.describe('Open violations among the entries'),
  decisions: z.array(
    z.object({
      id: Id,
      principal: Id.optional().describe('Absent if the Decision was erased before'),
      entries: Count,
    }),
  ),
  sessions: z.array(z.string()).describe("Co-Op sessions' ids"),
  kept: z.array(Kept).describe(`What stays, and why. At most ${ERASURE_LIMITS.keptListed} items`),
  keptCounts: z.partialRecord(KeptReason, Count).describe('All such items, by reason'),
  more: z.boolean().describe('The request reached its limit: send it again for the rest'),
  logged: z.array(Count).describe('The indexes of the erasure entries'),
});
export type ErasureReport = z.infer<typeof ErasureReport>;

export const ErasedIds = z.object({
  items: z.array(z.object({ hash: Digest.describe("The digest of an erased Decision's or Mandate's id") })),
  next: z.string().nullable(),
  cursor: z.string().describe('Where to go on from, on the last page too'),
});
export type ErasedIds = z.infer<typeof ErasedIds>;

export const HoldRequest = z
  .strictObject({
    decision: Target.optional().describe('One Decision, logged or yet to be'),
    principal: Target.optional().describe(
      'Every Decision, past or future, with this principal or organization',
    ),
    reason: Reason,
  })
  .refine(({ decision, principal }) => hasOne(decision, principal), 'give either decision or principal');
export type HoldRequest = z.infer<typeof HoldRequest>;

export const HoldRelease = z.strictObject({ reason: Reason });
export type HoldRelease = z.infer<typeof HoldRelease>;

const HoldEvent = z.object({ by: z.string().describe("The token's id"), at: Time, reason: z.string() });

export const Hold = z.object({
  id: z.string(),
  decision: Id.optional(),
  principal: Id.optional(),
  placed: HoldEvent,
  released: HoldEvent.optional(),
});
export type Hold = z.infer<typeof Hold>;

export const PlacedHold = Hold.extend({
  covers: z
    .enum(['records', 'nothing', 'erased'])
    .describe('What the log has under it now. erased: the Decision was erased before the hold'),
});
export type PlacedHold = z.infer<typeof PlacedHold>;

export const HoldQuery = Paging.extend({
  released: z.enum(['true', 'false']).optional().describe('With true, released holds are listed too'),
});
export type HoldQuery = z.infer<typeof HoldQuery>;
