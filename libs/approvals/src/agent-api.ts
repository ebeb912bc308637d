import { z } from 'zod';
import { Decimal, Session } from '#api';
import { ActionEnvelope, Decision, Id, Mandate, Receipt, Review, Time } from '#hacp';
import { Terms } from '#rules';
import { APPROVAL_LIMITS as LIMITS } from './limits.js';

// What an agent sends to the approvals service, and what it gets back.

/** What an agent or an extractor says of where a value comes from. */
export const ClaimedSource = z.looseObject({
  path: z.string().startsWith('/').max(LIMITS.labelCharacters).describe('A JSON Pointer into the Decision'),
  basis: z.enum(['ASSERTED', 'INFERRED']).optional(),
  quote: z
    .string()
    .max(LIMITS.labelCharacters)
    .optional()
    .describe("The person's words that state the value, exactly as they are in `communication`"),
  confidence: z.number().min(0).max(1).optional(),
});
export type ClaimedSource = z.infer<typeof ClaimedSource>;

const expiresInSeconds = z
  .int()
  .min(1)
  .max(LIMITS.expirySeconds)
  .optional()
  .describe('How long the person has to answer; a day unless given');

const rationale = z.string().max(LIMITS.rationaleCharacters).describe('Why the agent asks');

export const ProposalRequest = z.strictObject({
  principal: Terms.shape.principal,
  communication: z
    .string()
    .max(LIMITS.communicationCharacters)
    .describe('What the person said, word for word'),
  rationale,
  intent: Terms.shape.intent,
  constraints: Terms.shape.constraints.optional().describe('Read from `communication` unless given'),
  supersedes: Terms.shape.supersedes,
  fieldSources: z.array(ClaimedSource).max(LIMITS.fieldSources).optional(),
  mandate: Terms.shape.mandate.omit({ subject: true }).partial({ maxDelegationDepth: true }),
  expiresInSeconds,
});
export type ProposalRequest = z.infer<typeof ProposalRequest>;

export const QuestionRequest = z.strictObject({
  person: Id,
  session: Session.describe("The agent's own name for the conversation"),
  message: z.record(z.string(), z.unknown()).describe('An HCP request, offer, notification or cancel'),
  expiresInSeconds,
});
export type QuestionRequest = z.infer<typeof QuestionRequest>;

export const ReviewRequest = z.strictObject({
  envelope: ActionEnvelope.describe("The caller's own, exactly as it was sent to the receiver"),
  receipt: Receipt.describe("The receiver's REVIEW of that envelope"),
  rationale,
  expiresInSeconds,
});
export interface ReviewRequest extends Omit<z.infer<typeof ReviewRequest>, 'envelope' | 'receipt'> {
  envelope: ActionEnvelope;
  receipt: Receipt;
}

export const WaitQuery = z.strictObject({
  wait: Decimal.pipe(z.number().max(LIMITS.waitSeconds))
    .optional()
    .describe('Seconds to wait while it is pending'),
});

const request = {
  id: Id,
  url: z.string().describe('Where the person answers. It grants nothing by itself'),
  expiresAt: Time,
  closedAt: Time.optional().describe('When it stopped being pending'),
  coopSession: Session.optional().describe(
    "The ledger's Co-Op session that holds the exchange. Absent until the ledger has the first entry",
  ),
  erased: z.literal(true).optional().describe('That session was erased, and its text here with it'),
};

export const ProposalState = z.enum(['PENDING', 'APPROVED', 'REJECTED', 'EXPIRED', 'CANCELLED']);
export type ProposalState = z.infer<typeof ProposalState>;

/** One value in which the signed terms are not the proposed ones. `from` is absent if the person added it. */
export const ChangedValue = z.object({ path: z.string(), from: z.unknown().optional(), to: z.unknown() });
export type ChangedValue = z.infer<typeof ChangedValue>;

export const Proposal = z.object({
  ...request,
  state: ProposalState,
  decision: Decision.optional(),
  mandate: Mandate.optional(),
  changes: z
    .array(ChangedValue)
    .optional()
    .describe('What the person changed. It replaces what was proposed'),
  revoked: z.literal(true).optional().describe('It was signed, and the ledger now says that it is revoked'),
  correction: z.string().optional().describe("The person's words, if they rejected it"),
});
export interface Proposal extends Omit<z.infer<typeof Proposal>, 'decision' | 'mandate'> {
  decision?: Decision;
  mandate?: Mandate;
}

/** `DELIVERED` is for a notification, which needs no answer. `ANSWERED` covers a value and the person's own words. */
export const QuestionState = z.enum([
  'PENDING',
  'DELIVERED',
  'ANSWERED',
  'UNRENDERABLE',
  'EXPIRED',
  'CANCELLED',
]);
export type QuestionState = z.infer<typeof QuestionState>;

export const Question = z.object({
  ...request,
  state: QuestionState,
  response: z.record(z.string(), z.unknown()).optional().describe('The HCP result, or the HCP error'),
});
export type Question = z.infer<typeof Question>;

/** `APPROVED` and `REFUSED` are said only once the ledger has the review. */
export const ReviewState = z.enum(['PENDING', 'APPROVED', 'REFUSED', 'EXPIRED', 'CANCELLED']);
export type ReviewState = z.infer<typeof ReviewState>;

export const RequestedReview = z
  .object({
    ...request,
    state: ReviewState,
    review: Review.optional().describe('What the person signed. An approval holds until its `notAfter`'),
  })
  .omit({ coopSession: true, erased: true });
export interface RequestedReview extends Omit<z.infer<typeof RequestedReview>, 'review'> {
  review?: Review;
}

export interface SendOptions {
  /** The same key gives the same request for good. With none, a repeat does so only while the first is pending. */
  idempotencyKey?: string;
  signal?: AbortSignal;
}

export interface WaitOptions {
  /** Seconds to wait while the request is pending, up to 25. */
  wait?: number;
  signal?: AbortSignal;
}

/** What one agent can do at the approvals service. The HTTP client and the service itself both offer it. */
export interface AgentRequests {
  propose(request: ProposalRequest, options?: SendOptions): Promise<Proposal>;
  proposal(id: string, options?: WaitOptions): Promise<Proposal>;
  cancelProposal(id: string): Promise<Proposal>;
  ask(request: QuestionRequest, options?: SendOptions): Promise<Question>;
  question(id: string, options?: WaitOptions): Promise<Question>;
  cancelQuestion(id: string): Promise<Question>;
  requestReview(request: ReviewRequest, options?: SendOptions): Promise<RequestedReview>;
  review(id: string, options?: WaitOptions): Promise<RequestedReview>;
  cancelReview(id: string): Promise<RequestedReview>;
}

/** Each request's id starts with one of these, so that an id alone says which route has it. */
export const REQUEST_ID_PREFIXES = { proposal: 'prop_', question: 'ques_', review: 'revw_' } as const;

export function kindOfRequest(id: string): keyof typeof REQUEST_ID_PREFIXES {
  if (id.startsWith(REQUEST_ID_PREFIXES.review)) return 'review';
  return id.startsWith(REQUEST_ID_PREFIXES.question) ? 'question' : 'proposal';
}
