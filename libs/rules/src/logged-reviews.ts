import { factName, type BudgetFacts, type FactName, type ReviewFact } from './budget-facts.js';
import type { KeyState } from './keys.js';
import { countingReviews, reviewersOf, type Principal } from './review.js';

export interface LoggedReview {
  review: ReviewFact & { reviewer: string };
  key: KeyState;
}

/** The facts that hold every review of an envelope that could count. */
export const reviewFactsOf = (actionDigest: string, principal: Principal): FactName[] =>
  reviewersOf(principal).map((reviewer) => factName.reviews(actionDigest, reviewer));

/** The reviews in those facts, in log order. */
export const reviewsAmong = (
  facts: BudgetFacts,
  actionDigest: string,
  principal: Principal,
): LoggedReview['review'][] =>
  reviewersOf(principal)
    .flatMap((reviewer) =>
      (facts.get(factName.reviews(actionDigest, reviewer)) ?? []).map((fact) => ({ ...fact, reviewer })),
    )
    .sort((a, b) => a.index - b.index);

/** Those of them that count. `keyOf` must know each one's key, since a refusal that was left out would look like consent. */
export function countingAmong(
  reviews: readonly LoggedReview['review'][],
  principal: Principal,
  keyOf: (id: string) => KeyState | undefined,
): LoggedReview[] {
  const withKeys = reviews.map((review) => {
    const key = keyOf(review.key);
    if (!key) throw new RangeError(`the key of entry ${review.index} was not loaded`);
    return { review, key };
  });
  return countingReviews(withKeys, principal);
}
