import {
  formatCount,
  shareOfTotal,
  type ActionEnvelope,
  type ActionOutcome,
  type Reservation,
  type Review,
} from '#hacp';
import {
  factName,
  tallyFromText,
  tallyText,
  type BudgetFacts,
  type FactName,
  type Reserved,
} from './budget-facts.js';
import { addTally, chargeOf, lowerTally, refundOfCharge, settles, subtractTally } from './budget.js';
import { isOverlongId } from './id-limit.js';

// What each extension record does to the budget facts. The sequencer and the projection of stored events both call these.

/** A logged Decision or Mandate, as far as its totals go. */
export interface CountedLink {
  index: number;
  constraints: Record<string, unknown>;
}

export function applyReservation(
  facts: BudgetFacts,
  { actionDigest, verifier }: Reservation,
  index: number,
  { envelope, links }: { envelope: ActionEnvelope; links: readonly CountedLink[] },
): void {
  const charges: Reserved['charges'] = [];
  for (const link of links) {
    const charge = chargeOf(link.constraints, envelope);
    facts.set(factName.used(link.index), tallyText(addTally(facts.usedUnder(link.index), charge)), index);
    charges.push([link.index, tallyText(charge)]);
  }
  const { currency, value = 0n } = shareOfTotal('maxTotalAmount', envelope.action) ?? {};
  // Each outcome makes the sequencer read this again, so it must be small. No outcome can name so long a currency.
  const asked =
    currency === undefined || isOverlongId(currency) ? undefined : { currency, value: formatCount(value) };
  facts.set(factName.reserved(actionDigest), { index, verifier, asked, charges }, index);
}

/** The reservation that an outcome can still give something back of. Only the reserving verifier's first settlement can. */
export function openReservationOf(
  facts: BudgetFacts,
  { actionDigest, verifier }: ActionOutcome,
): Reserved | undefined {
  const reserved = facts.get(factName.reserved(actionDigest));
  const isOpen =
    reserved?.verifier === verifier && !facts.get(factName.outcome(actionDigest, verifier))?.settled;
  return isOpen ? reserved : undefined;
}

/** The sums that an outcome may lower. The reservation says which they are, so they are loaded after it. */
export const sumsRefundedBy = (facts: BudgetFacts, outcome: ActionOutcome): FactName[] =>
  mayRefund(outcome)
    ? (openReservationOf(facts, outcome)?.charges.map(([link]) => factName.used(link)) ?? [])
    : [];

const mayRefund = (outcome: ActionOutcome): boolean =>
  outcome.result === 'FAILED' || (settles(outcome) && outcome.amount !== undefined);

export function applyOutcome(facts: BudgetFacts, outcome: ActionOutcome, index: number): void {
  const name = factName.outcome(outcome.actionDigest, outcome.verifier);
  if (facts.get(name)?.settled) return;
  const reserved = mayRefund(outcome) ? openReservationOf(facts, outcome) : undefined;
  for (const [link, charge] of reserved?.charges ?? []) {
    const refund = refundOfCharge(tallyFromText(charge), reserved?.asked, outcome);
    // Under a Decision that is partly erased, the sum may be gone before the reservation is.
    const used = facts.usedUnder(link);
    facts.set(factName.used(link), tallyText(subtractTally(used, lowerTally(used, refund))), index);
  }
  facts.set(name, { index, settled: settles(outcome) }, index);
}

/** Whether an earlier review with the same key answered the same Receipt. This one can then never count. */
export const isAnsweredAlready = (facts: BudgetFacts, review: Review): boolean =>
  (facts.get(factName.reviews(review.actionDigest, review.reviewer)) ?? []).some(
    ({ receiptDigest, key }) =>
      receiptDigest === review.receiptDigest && key === review.proof.verificationMethod,
  );

export function applyReview(facts: BudgetFacts, review: Review, index: number): void {
  if (isAnsweredAlready(facts, review)) return;
  const { actionDigest, reviewer, receiptDigest, answer, notAfter, proof } = review;
  const name = factName.reviews(actionDigest, reviewer);
  const fact = { index, key: proof.verificationMethod, receiptDigest, answer, notAfter };
  facts.set(name, [...(facts.get(name) ?? []), fact], index);
  facts.set(factName.reviewed(actionDigest), true, index);
}
