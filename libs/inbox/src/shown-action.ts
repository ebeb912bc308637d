import {
  APPROVAL_LIMITS,
  endOfAuthority,
  requireChainOf,
  requireReviewOf,
  ReviewedAction,
  type InboxItem,
} from '#approvals';
import { checkAs, createReview, digestOf, Refusal, type Review, type ReviewAnswer, type Signer } from '#hacp';

/** An action under review, with the two digests that a review signs. They are computed here, from what is shown. */
export interface ShownAction extends ReviewedAction {
  actionDigest: string;
  receiptDigest: string;
}

export interface ReviewOptions {
  /** How long an approval lets the action run: 15 minutes unless given, and never past the Mandate's end. */
  validForSeconds?: number;
}

/** Reads a review from the inbox, and refuses one whose records do not belong together, or to this person. */
export function readAction({ action }: InboxItem, person: string): ShownAction {
  const { envelope, receipt, rationale, decision, mandates, totals } = checkAs<ReviewedAction>(
    ReviewedAction,
    action,
    'UNEXPECTED_ANSWER',
  );
  requireReviewOf(envelope, receipt);
  requireChainOf(envelope, decision, mandates);
  if (decision.principal.id !== person)
    throw new Refusal('TERMS_DIFFER', "this action is in another person's name");
  const digests = { actionDigest: digestOf(envelope), receiptDigest: digestOf(receipt) };
  return { envelope, receipt, rationale, decision, mandates, totals, ...digests };
}

/** Signs the answer to the very envelope and Receipt that were shown. */
export function signReview(
  { envelope, receipt, decision, mandates }: ReviewedAction,
  answer: ReviewAnswer,
  signer: Signer,
  { validForSeconds = APPROVAL_LIMITS.defaultApprovalSeconds }: ReviewOptions = {},
): Promise<Review> {
  requireReviewOf(envelope, receipt);
  const notAfter = new Date(Math.min(Date.now() + validForSeconds * 1000, endOfAuthority(mandates)));
  return createReview(
    receipt,
    { reviewer: decision.principal.id, answer, notAfter: notAfter.toISOString() },
    signer,
  );
}
