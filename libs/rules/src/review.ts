import { isOrganizationOf, type Decision, type Review, type VerificationKey } from '#hacp';
import { unique } from './group.js';

// Which reviews count. The sequencer, the receiver kit and the audit all ask here.

export type Principal = Pick<Decision['principal'], 'id' | 'organization'>;

/** As much of a review and its key as these rules read. */
interface ReviewTerms {
  review: Pick<Review, 'reviewer' | 'receiptDigest' | 'answer' | 'notAfter'>;
  key: Pick<VerificationKey, 'personal'>;
}

/** A review whose signature has been checked, with the key that signed it. */
export interface SignedReview extends ReviewTerms {
  review: Review;
}

/** The parties whose reviews can count. */
export const reviewersOf = ({ id, organization = id }: Principal): string[] => unique([id, organization]);

/** Whether a review is by the Decision's principal or organization. A personal key never speaks as an organization. */
export const mayReview = ({ review, key }: ReviewTerms, principal: Principal): boolean =>
  review.reviewer === principal.id || (isOrganizationOf(review.reviewer, principal) && !key.personal);

/** Of one envelope's reviews, in log order, those that count: for each Receipt, the first by someone who may review it. */
export function countingReviews<T extends ReviewTerms>(reviews: readonly T[], principal: Principal): T[] {
  const first = new Map<string, T>();
  for (const each of reviews)
    if (mayReview(each, principal) && !first.has(each.review.receiptDigest))
      first.set(each.review.receiptDigest, each);
  return [...first.values()];
}

/** Whether the reviews that count end their envelope. A refusal does so for good, and at every receiver. */
export const isRefused = (counting: readonly ReviewTerms[]): boolean =>
  counting.some(({ review }) => review.answer === 'REFUSED');

/** Of the reviews that count, the approvals that hold at a time. While one does, the envelope has no age limit. */
export const approvalsAt = <T extends ReviewTerms>(counting: readonly T[], time: number): T[] =>
  isRefused(counting) ? [] : counting.filter(({ review }) => time < Date.parse(review.notAfter));
