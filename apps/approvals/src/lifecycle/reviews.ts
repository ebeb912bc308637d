import { CALL_SKEW_MS } from '#approvals';
import { digestOf, Refusal, Review, sameJson } from '#hacp';
import { amountOf } from '#rules';
import { inWords } from '#words';
import {
  alreadyEnded,
  hasOnly,
  titleOf,
  type StoredRequest,
  type Transition,
  type UnderReview,
} from './request.js';

// From a REVIEW in the inbox to a review in the ledger. No Co-Op session is written: the signed records say it all.

/** The agent's reason is in no log, so no erasure would ever reach it. It is deleted when the request ends. */
export const endReview = (state: StoredRequest['state'], review: Review | null = null): Transition => ({
  set: { state, review, listed: 0, title: null, under_review: null },
});

/** Puts an action in the inbox, unless the ledger has a review that `counts` for it already. */
export function askForReview(asked: UnderReview, deadline: number, counts?: Review): Transition {
  const { type, target, parameters } = asked.envelope.action;
  const amount = amountOf(asked.envelope) ? `${inWords(parameters.amount)}: ` : '';
  return {
    set: {
      state: 'PENDING',
      logged_at: 0,
      expires_at: Math.min(deadline, asked.authorityEndsAt),
      title: titleOf(`${amount}${type} at ${target}`),
      under_review: asked,
      ...(counts && endReview(counts.answer, counts).set),
    },
  };
}

/** Takes a review whose signature is good. From here on it cannot expire or be cancelled. A repeat changes nothing. */
export function takeReview(request: StoredRequest, review: Review, now: number): Transition | undefined {
  if (request.type !== 'review')
    throw new Refusal('INVALID_ANSWER', `this is a ${request.type}, which takes no review`);
  if (sameJson(request.review, review)) return undefined;
  if (!request.listed || !request.under_review) throw alreadyEnded(request);
  const { envelope, receipt, authorityEndsAt } = request.under_review;
  const notAfter = Date.parse(review.notAfter);
  const faults = {
    'is about another action': review.actionDigest !== digestOf(envelope),
    'is about another Receipt': review.receiptDigest !== digestOf(receipt),
    "is in another person's name": review.reviewer !== request.person,
    'has unknown members': !hasOnly(review, Review.shape),
    'would outlast the Mandate': notAfter > authorityEndsAt,
    "has run out already: check your device's clock": review.answer === 'APPROVED' && notAfter <= now,
    "was not signed just now: check your device's clock": [review, review.proof].some(
      ({ createdAt }) => Math.abs(Date.parse(createdAt) - now) > CALL_SKEW_MS,
    ),
  };
  const [fault] = Object.entries(faults).find(([, isFound]) => isFound) ?? [];
  if (fault) throw new Refusal('TERMS_DIFFER', `the review ${fault}`);
  return { set: { listed: 0, review } };
}

/** What the ledger has said about a pending request. */
export interface LedgerView {
  /** The review that answers it, whichever way that was logged. */
  counts?: Review;
  /** A review of the person's that the ledger has turned away. */
  turnedAway?: Review;
  isRevoked: boolean;
}

export function followLedger(
  request: StoredRequest,
  { counts, turnedAway, isRevoked }: LedgerView,
): Transition | undefined {
  if (request.state !== 'PENDING') return undefined;
  if (counts) return endReview(counts.answer, counts);
  if (turnedAway && sameJson(request.review, turnedAway)) return { set: { listed: 1, review: null } };
  return isRevoked && request.listed ? endReview('CANCELLED') : undefined;
}

/** Of an envelope's reviews that count, the one that answers a Receipt. A refusal ends the envelope, whichever Receipt it names. */
export const answerAmong = (counting: Review[], receiptDigest: string): Review | undefined =>
  counting.find(({ answer }) => answer === 'REFUSED') ??
  counting.find((review) => review.receiptDigest === receiptDigest);

/** A signed review is told to nobody until the ledger has it. */
export const loggedReviewOf = ({ state, review }: StoredRequest): Review | undefined =>
  state === 'PENDING' ? undefined : (review ?? undefined);
