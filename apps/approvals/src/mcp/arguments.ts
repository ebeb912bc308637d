import { z } from 'zod';
import { Session } from '#api';
import { APPROVAL_LIMITS, ProposalRequest, QuestionRequest, REQUEST_ID_PREFIXES } from '#approvals';
import { Id, Mandate, Time } from '#hacp';

// The tools' arguments. Each description is all that a model knows of its argument.

const RequestId = z
  .string()
  .regex(
    new RegExp(`^(${Object.values(REQUEST_ID_PREFIXES).join('|')})`),
    'expected the `id` of an earlier result',
  );

const wait = (seconds: number) =>
  z
    .number()
    .min(0)
    .default(seconds)
    .describe(
      `Seconds to wait for the person before answering PENDING, up to ${APPROVAL_LIMITS.waitSeconds}`,
    );

/** Short, since the person may not have seen the link yet. */
const sending = {
  wait: wait(10),
  askAgainAfter: RequestId.optional().describe(
    'Only to ask the very same thing anew on purpose: the id of the earlier request. Without it, a repeated call gives the earlier outcome',
  ),
  expiresInSeconds: QuestionRequest.shape.expiresInSeconds,
};

/** What `HCP_Request` and `HCP_Offer` take besides HCP's own arguments. */
export const QuestionArguments = z.object({
  person: Id.optional().describe("The person's identity, such as did:web:example.com:people:alice"),
  session: Session.optional().describe('Your own name for this conversation. Keep it the same throughout'),
  ...sending,
});

const Money = z.strictObject({
  currency: z.string().describe('Such as USD'),
  value: z.string().describe('Plain digits as a string, such as "30000.00"'),
});

const { communication, rationale, supersedes, fieldSources } = ProposalRequest.shape;

export const AuthorityArguments = z.strictObject({
  principal: z
    .looseObject({
      id: Id.describe("The person's identity, such as did:web:example.com:people:alice"),
      type: ProposalRequest.shape.principal.shape.type.default('HUMAN'),
      organization: Id.optional().describe('The identity of the organization that they act for, if any'),
    })
    .optional()
    .describe('The person who must sign'),
  communication: communication.describe('What the person said to you, word for word. Never paraphrase it'),
  rationale: rationale.describe('Why you need this authority, in a sentence or two for the person'),
  intent: z
    .looseObject({
      type: Id.describe(
        'The action to be permitted, as the API that carries it out names it, such as purchase.order',
      ),
      statement: z.string().describe('What you will do, in one plain sentence'),
      parameters: z
        .record(z.string(), z.unknown())
        .optional()
        .describe(
          'Values that every action must carry exactly, such as {"item": "laptop"}. Limits go in `constraints`',
        ),
    })
    .describe('What you ask to do'),
  constraints: z
    .looseObject({
      maxTotalAmount: Money.optional().describe(
        'The most that all actions may cost together. Use it for a budget',
      ),
      maxTotalQuantity: z.number().min(0).optional().describe('The most units in all actions together'),
      maxUses: z.int().min(0).optional().describe('How many actions there may be'),
      maxAmount: Money.optional().describe('The most that one action may cost'),
      maxQuantity: z.number().min(0).optional().describe('The most units in one action'),
      allowedTargets: z
        .array(z.string())
        .optional()
        .describe('The URLs, with all below them, that you may act on'),
    })
    .optional()
    .describe(
      'The narrowest limits that let you do the job. If you leave this out, they are read from `communication`',
    ),
  fieldSources: fieldSources.describe(
    'For each value that the person stated, their words, such as {"path": "/constraints/maxAmount", "basis": "ASSERTED", "quote": "under $600"}. Any other value may be shown to them as a guess',
  ),
  mandate: z
    .strictObject({
      audience: Mandate.shape.audience.describe(
        'The origin of each API where you will act, such as https://shop.example',
      ),
      notAfter: Time.describe(
        'When the authority ends, such as 2031-03-01T18:00:00Z. Ask for no longer than you need',
      ),
      maxDelegationDepth: Mandate.shape.maxDelegationDepth
        .optional()
        .describe('How many levels of sub-agents may be given this authority. Leave it out for none'),
    })
    .describe('Where and until when the authority holds'),
  supersedes: supersedes.describe('The ids of earlier Decisions that this one replaces'),
  ...sending,
});

export const CheckArguments = z.strictObject({
  id: RequestId.describe('The id in an earlier result'),
  wait: wait(20),
});
