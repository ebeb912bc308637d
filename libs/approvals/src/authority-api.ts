import { z } from 'zod';
import { Paging } from '#api';
import { Decision, Id, Mandate, OutcomeResult, ReviewAnswer, Time, Verdict } from '#hacp';
import { Status, Usage } from '#rules';

// "My agents": who holds a person's authority, and what they have done with it.

const Money = z.object({ currency: z.string(), value: z.string() });
const ReadUsage = Usage.optional().describe('If it has a total, and that was read from the ledger');

/** One thing that an agent tried, as a receiver's Receipt reports it. */
export const ActionSummary = z.object({
  time: Time,
  agent: Id.optional(),
  receiver: Id,
  verdict: Verdict,
  mandateId: z.string(),
  action: z.string().optional(),
  target: z.string().optional(),
  amount: Money.optional(),
  review: ReviewAnswer.optional().describe('The answer of the review that counts'),
  outcome: OutcomeResult.optional().describe('For an ALLOW, as its receiver has reported it'),
  finalAmount: Money.optional().describe('What it cost, if that was less than `amount`'),
  unreserved: z.literal(true).optional().describe("An ALLOW under a total that is not in the ledger's count"),
  unverified: z
    .literal(true)
    .optional()
    .describe(
      "The Receipt's key is registered for no audience, or was stolen by then. Say so beside the verdict",
    ),
});
export type ActionSummary = z.infer<typeof ActionSummary>;

/** An item of `GET /v1/inbox/authority`: one of the person's Decisions, and who holds it. Newest first. */
export const Authority = z.object({
  decision: Decision,
  status: Status,
  usage: ReadUsage,
  unreserved: z.int().min(0).optional().describe('At least this many ALLOWs under it are not in `usage`'),
  mandates: z.array(z.object({ mandate: Mandate, status: Status, usage: ReadUsage })),
  moreMandates: z.boolean().describe('Whether there are more than are listed'),
});
export interface Authority extends Omit<z.infer<typeof Authority>, 'decision' | 'mandates'> {
  decision: Decision;
  mandates: { mandate: Mandate; status: Status; usage?: Usage }[];
}

export const AuthorityQuery = z.strictObject({
  ...Paging.shape,
  decision: Id.optional().describe('Only this one, with the usage of all its listed Mandates'),
});
export type AuthorityQuery = z.infer<typeof AuthorityQuery>;

/** `GET /v1/inbox/actions` gives pages of `ActionSummary`, newest first. */
export const ActionsQuery = z.strictObject({ ...Paging.shape, decision: Id });
