import { Refusal, type Review } from '#hacp';
import { applyReview, isAnsweredAlready } from '../budget-effects.js';
import { factName } from '../budget-facts.js';
import type { KindDefinition } from './definition.js';
import { extensionKeyRefusal, extensionKind } from './extension.js';
import type { LogState } from './log-state.js';
import { signingKeyOf } from './signed.js';

/** For one reviewer. Each reservation of the envelope reads them all, while other writes wait. */
export const MAX_REVIEWS_PER_ENVELOPE = 16;

/** Logged whoever signed it, since the envelope that shows who may review can arrive later. */
export const reviewKind: KindDefinition<Review> = {
  ...extensionKind('review'),
  limited: ({ createdAt, notAfter }) => ({ times: { createdAt, notAfter } }),
  needs: (record) => ({
    keys: [signingKeyOf(record)],
    budgetFacts: [factName.reviews(record.actionDigest, record.reviewer)],
  }),
  refusal: (record, log) => extensionKeyRefusal(record, log) ?? countRefusal(record, log),
  evolve: (log, record, index) => applyReview(log.budgets, record, index),
};

function countRefusal(review: Review, { budgets }: LogState): Refusal | undefined {
  const earlier = budgets.get(factName.reviews(review.actionDigest, review.reviewer)) ?? [];
  return earlier.length < MAX_REVIEWS_PER_ENVELOPE || isAnsweredAlready(budgets, review)
    ? undefined
    : new Refusal(
        'TOO_MANY_REVIEWS',
        `the reviewer has answered ${MAX_REVIEWS_PER_ENVELOPE} Receipts of this envelope, which is the limit`,
      );
}
