import { z } from 'zod';
import { Acknowledgement, CoopAcknowledgement, Paging, Session } from '#api';
import { Decision, Digest, Id, Mandate, Proof, Review, Revocation, Time } from '#hacp';
import { LogEntry } from '#hcp';
import { KeyState, VouchedKey } from '#rules';
import { ProposalState, QuestionState, ReviewState, WaitQuery } from './agent-api.js';
import { LimitChanges } from './changes.js';
import { APPROVAL_LIMITS as LIMITS } from './limits.js';
import { ReviewedAction } from './reviewed-action.js';

// What a person's client sends to the approvals service, and what it gets back. Each call is signed: see `signCall`.

const Text = z.string().max(LIMITS.textCharacters);

const summary = {
  id: Id,
  agent: Id,
  title: z.string().describe("The start of the agent's label or statement. Nothing has checked it"),
  createdAt: Time,
  expiresAt: Time,
};

export const InboxSummary = z.object({
  ...summary,
  type: z.enum(['proposal', 'question', 'notification', 'review']),
});
export type InboxSummary = z.infer<typeof InboxSummary>;

/** `GET /v1/inbox`. With `since` and `wait`, the answer waits until the inbox's `version` is another. */
export const InboxQuery = z.strictObject({
  ...WaitQuery.shape,
  since: z.string().max(100).optional(),
  cursor: z.string().max(200).optional(),
  limit: Paging.shape.limit,
});

/** Reviews are listed only for a client that sends this header, since an older one would refuse the whole list. */
export const SHOWS_REVIEWS = { name: 'hacp-inbox', value: 'reviews' } as const;

/** What waits for the person, newest first. */
export const InboxPage = z.object({
  person: Id,
  version: z.string(),
  items: z.array(InboxSummary),
  next: z.string().nullable(),
});
export type InboxPage = z.infer<typeof InboxPage>;

/** `GET /v1/inbox/requests/{id}`, and the answer to each `POST` below it but `approval`. */
export const InboxItem = z.object({
  ...InboxSummary.shape,
  state: z.union([ProposalState, QuestionState, ReviewState]),
  message: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('The HCP message; for a proposal, its latest confirmation. Absent once erased'),
  action: ReviewedAction.optional().describe('For a review, while it waits for an answer'),
  review: Review.optional().describe('For a review, the logged answer that counts'),
});
export interface InboxItem extends Omit<z.infer<typeof InboxItem>, 'action' | 'review'> {
  action?: ReviewedAction;
  review?: Review;
}

/** `POST /v1/inbox/requests/{id}/review`. */
export const SignedReview = z.strictObject({ review: Review });

/** Its answer, with the ledger's proof that the review is logged. */
export const ReviewedItem = InboxItem.extend({ logged: Acknowledgement });
export type ReviewedItem = InboxItem & { logged: Acknowledgement };

/** `POST /v1/inbox/requests/{id}/answer`. A proposal takes only `text`, which rejects it. */
export const Answer = z.union([
  z.strictObject({ value: z.unknown().refine((value) => value !== undefined) }),
  z.strictObject({ text: Text }),
  z.strictObject({ dismiss: z.literal(true).describe('For a notification') }),
  z.strictObject({ unrenderable: z.literal(true) }),
]);
export type Answer = z.infer<typeof Answer>;

/** The confirmation that the person saw. If the proposal has a later one, the call is refused with `TERMS_CHANGED`. */
const seen = { refId: Id, termsDigest: Digest };

/** `POST /v1/inbox/requests/{id}/changes`. */
export const ChangeRequest = z.strictObject({ ...seen, changes: LimitChanges });
export type ChangeRequest = z.infer<typeof ChangeRequest>;

/** `POST /v1/inbox/requests/{id}/approval`. It gives no authority, and a repeat gives the same evidence. */
export const ApprovalRequest = z.strictObject(seen);
export type ApprovalRequest = z.infer<typeof ApprovalRequest>;

const LoggedEntry = CoopAcknowledgement.extend({ entry: LogEntry });

/** The two Co-Op entries that the Decision will cite, each with the ledger's proof that it is logged. */
export const ApprovalEvidence = z.object({
  session: Session,
  confirmation: LoggedEntry,
  approval: LoggedEntry,
});
export type ApprovalEvidence = z.infer<typeof ApprovalEvidence>;

/** `POST /v1/inbox/requests/{id}/signatures`. */
export const Signatures = z.strictObject({ decision: Decision, mandate: Mandate });
export interface Signatures {
  decision: Decision;
  mandate: Mandate;
}

/** `POST /v1/inbox/revocations`. The answer is the ledger's acknowledgement. */
export const RevocationRequest = z.strictObject({ revocation: Revocation });

/** `POST /v1/invites`, with a ledger token that may register this person's keys. */
export const InviteRequest = z.strictObject({
  person: Id,
  organization: Id.nullish().describe('Left out, it stays as it is. `null` removes it'),
  email: z.email().max(254).nullish().describe('Where notifications go. The same holds for it'),
});
export type InviteRequest = z.infer<typeof InviteRequest>;

/** `POST /v1/people/forget`, with a ledger token that has the role `privacy`. */
export const ForgetRequest = z.strictObject({
  person: Id,
  dryRun: z.boolean().optional().describe('Only say what would go'),
});
export type ForgetRequest = z.infer<typeof ForgetRequest>;

export const Forgotten = z.object({
  requests: z.int(),
  sessions: z.int().describe('Co-Op sessions of those requests that were not yet erased in the ledger'),
  invites: z.int().describe("Invites, with their devices' labels"),
  profile: z.boolean().describe('Whether there was an e-mail address or an organization'),
});
export type Forgotten = z.infer<typeof Forgotten>;

/** Also the answer to `POST /v1/inbox/invites`, with which a person invites another device of their own. */
export const Invite = z.object({ url: z.string(), expiresAt: Time });
export type Invite = z.infer<typeof Invite>;

const InviteSecret = z.string().min(1).max(200);

/** `POST /v1/invites/check`, which is not signed, and does not spend the invite. */
export const InviteCheck = z.strictObject({ invite: InviteSecret });
export const InvitedPerson = z.object({ person: Id, organization: Id.optional() });
export type InvitedPerson = z.infer<typeof InvitedPerson>;

/** `POST /v1/enrolments`, signed by the new key. Sending it again with the same key gives its present state. */
export const EnrolmentRequest = z.strictObject({
  invite: InviteSecret,
  key: VouchedKey,
  label: z.string().min(1).max(100).describe("The person's name for the device"),
});
export type EnrolmentRequest = z.infer<typeof EnrolmentRequest>;

/** `WAITING`: the person has had a key before, so one of their devices or an admin must admit this one. */
export const Enrolment = z.object({ state: z.enum(['ENROLLED', 'WAITING']) });
export type Enrolment = z.infer<typeof Enrolment>;

/** `GET /v1/inbox/devices`, and `GET /v1/devices?person=` with a ledger token that may register that person's keys. */
export const Devices = z.object({
  keys: z.array(z.object({ key: KeyState, label: z.string().optional() })),
  waiting: z.array(z.object({ key: VouchedKey, label: z.string(), createdAt: Time })),
});
export type Devices = z.infer<typeof Devices>;

/** `POST /v1/inbox/devices` admits a waiting key. The answer is `Devices`. */
export const Admission = z.strictObject({ verificationMethod: Id, voucher: Proof });
export type Admission = z.infer<typeof Admission>;
