import { digestOf, type Decision } from '#hacp';
import type { FollowUp } from './follow-ups.js';

/**
 * The other entries of an action whose findings may change with this one, by log index. A stranger's entry changes none,
 * and neither does one that repeats what its verifier has said.
 */
export function dependentsOf(
  { entry, history }: FollowUp,
  principal: Decision['principal'] | undefined,
): readonly number[] {
  const reviews = principal ? history.ownersReviews(principal) : [];
  const everyJudged = () => [
    ...[...history.allows.values()].flat(),
    ...history.reserved.flatMap(({ reservation }) => reservation?.index ?? []),
  ];
  if (entry.kind === 'review') return reviews.some(({ index }) => index === entry.index) ? everyJudged() : [];
  if (entry.kind === 'receipt' && entry.record.verdict === 'REVIEW') {
    const digest = reviews.length > 0 && digestOf(entry.record);
    return reviews.some(({ record }) => record.receiptDigest === digest) ? everyJudged() : [];
  }
  const { verifier } = entry.record;
  const { reservation, settlement, allows = [] } = history.handlingBy(verifier) ?? {};
  const outcomes = history.outcomes.of(verifier);
  if (entry.index === reservation?.index) return [...history.allows.of(verifier), ...outcomes];
  return [settlement, ...allows].some((first) => first?.index === entry.index) ? outcomes : [];
}
