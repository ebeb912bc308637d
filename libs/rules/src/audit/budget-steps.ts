import type { ActionEnvelope } from '#hacp';
import { chargeOf, EMPTY_TALLY, refundOf, subtractTally, type Tally } from '../budget.js';
import { followsSettlement, reservationOf, type Allow, type Handling } from './action-history.js';
import { inAudienceFrom } from './audience.js';
import type { AuditFacts, LinkEntry } from './record.js';
import type { ChainUnderAudit } from './replay-allow.js';

/** A change to the sums under some links. */
export interface BudgetStep {
  /**
   * `reserve` adds the tally to the reserved sum, and `refund` takes it off. `allow` adds an unreserved ALLOW, and
   * `lower` leaves at most the tally of it.
   */
  kind: 'reserve' | 'refund' | 'allow' | 'lower';
  tally: Tally;
  links: readonly LinkEntry[];
  /** The log index of the reservation or the ALLOW, and of the entry that causes the step. */
  index: number;
  cause: number;
  /**
   * The log index from which the log shows the step: that of the last entry that it needs, such as a late envelope.
   * So a longer log only adds steps at the end, and the ledger never has to add a total up again.
   */
  at: number;
}

const RANKS = { reserve: 1, allow: 1, refund: 2, lower: 0 };

/** An ALLOW that is reserved late leaves one sum before it joins the other, so it is never counted twice. */
const rankOf = ({ kind, index, cause }: BudgetStep): number =>
  kind === 'lower' && index === cause ? RANKS.refund : RANKS[kind];

export const inStepOrder = (a: BudgetStep, b: BudgetStep): number =>
  a.at - b.at || a.cause - b.cause || rankOf(a) - rankOf(b) || a.index - b.index;

/** An envelope, and its place in the log. */
export interface LoggedEnvelope {
  record: ActionEnvelope;
  index: number;
}

/** The steps that one verifier's handling of an envelope makes under the totals of its chain. */
export function budgetStepsOf(
  envelope: LoggedEnvelope,
  handling: Handling,
  under: ChainUnderAudit,
  facts: AuditFacts,
): BudgetStep[] {
  const { leaf } = under;
  const links = under.totalsOver(envelope.record);
  if (!leaf || links.length === 0) return [];
  const { verifier, reservation, settlement, allows } = handling;
  // A valid chain hands every total down, in the same currency, so the last Mandate's charge serves for each link.
  const charge = chargeOf(leaf.constraints, envelope.record);
  const refund = settlement ? refundOf(leaf.constraints, envelope.record, settlement.record) : EMPTY_TALLY;
  const complete = Math.max(envelope.index, under.lastIndex);
  const steps: BudgetStep[] = [];
  const add = (kind: BudgetStep['kind'], tally: Tally, index: number, later = index, from = complete) => {
    const cause = Math.max(index, later);
    steps.push({ kind, tally, links, index, cause, at: Math.max(cause, from) });
  };

  if (reservation) add('reserve', charge, reservation.index);
  if (reservation && settlement && refund !== EMPTY_TALLY)
    add('refund', refund, reservation.index, settlement.index);
  for (const allow of allows) {
    const end = Math.min(reservationOf(allow, handling)?.index ?? Infinity, inDoubtFrom(allow, facts));
    if (end < allow.index) continue;
    const start = inAudienceFrom(verifier, leaf, facts, Math.max(allow.index, complete));
    if (end <= start) continue;
    add('allow', charge, allow.index, allow.index, start);
    if (settlement && !followsSettlement(allow, handling))
      add('lower', subtractTally(charge, refund), allow.index, settlement.index, start);
    if (end < Infinity) add('lower', EMPTY_TALLY, allow.index, end, start);
  }
  return steps;
}

/** The log index of the first compromise by which an ALLOW may be a thief's. */
const inDoubtFrom = ({ key, recordedAt }: Allow, facts: AuditFacts): number =>
  facts
    .compromisesOf(key)
    .filter(({ effectiveAt }) => Date.parse(effectiveAt) <= Date.parse(recordedAt))
    .reduce((first, { index }) => Math.min(first, index), Infinity);
