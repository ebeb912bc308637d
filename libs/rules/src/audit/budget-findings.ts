import { cut, type ActionEnvelope } from '#hacp';
import { reservationOf, type ReservationEntry } from './action-history.js';
import { isInAudience } from './audience.js';
import type { Budgets } from './budgets.js';
import { finding, type Finding } from './finding.js';
import { isInDoubt } from './judge-action.js';
import { allowed, reserved, type Action, type AuditFacts, type LinkEntry } from './record.js';
import type { ChainUnderAudit } from './replay-allow.js';

// No message here states a sum: a receiver may read the findings about its own records, and may learn only yes or no.

/** An ALLOW or a reservation, as far as is needed to word its finding once the totals are added up. */
export interface Claim {
  id: string;
  index: number;
  envelopeId: string;
  mandateRef: string;
  links: readonly LinkEntry[];
  /** The finding's opening words. */
  opening: string;
  /** For an ALLOW: whether its reservation was logged after it, or it has none and is counted or not. */
  standing: 'reservation' | 'reserved late' | 'unreserved' | 'uncounted';
  isInDoubt?: boolean;
}

/** Nothing for an ALLOW that is under no total, or that follows its reservation. */
export function claimOfAllow(action: Action, under: ChainUnderAudit, facts: AuditFacts): Claim | undefined {
  const { id, index, envelope, receipt, history } = action;
  const links = envelope ? under.totalsOver(envelope) : [];
  if (!envelope || !under.leaf || links.length === 0) return undefined;
  const reservation = reservationOf(action, history?.handlingBy(receipt.verifier));
  if (reservation && reservation.index < index) return undefined;
  const isCounted = isInAudience(receipt.verifier, under.leaf, facts);
  // A receiver that is registered for other audiences is `ALLOW_OUT_OF_SCOPE` already.
  if (!isCounted && facts.audiencesOf(receipt.verifier).length > 0) return undefined;
  return {
    id,
    index,
    envelopeId: envelope.id,
    mandateRef: envelope.mandateRef,
    links,
    opening: allowed(action),
    standing: reservation ? 'reserved late' : isCounted ? 'unreserved' : 'uncounted',
    isInDoubt: isInDoubt(action, facts),
  };
}

export function claimOfReservation(
  entry: ReservationEntry,
  envelope: ActionEnvelope,
  under: ChainUnderAudit,
): Claim | undefined {
  const links = under.totalsOver(envelope);
  if (links.length === 0) return undefined;
  return {
    id: entry.record.id,
    index: entry.index,
    envelopeId: envelope.id,
    mandateRef: envelope.mandateRef,
    links,
    opening: reserved(entry),
    standing: 'reservation',
  };
}

export function budgetFindings(claim: Claim, budgets: Budgets): Finding[] {
  const { envelopeId, mandateRef, standing } = claim;
  const excess = budgets.excessOf(claim.index, claim.links);
  const about = (code: Finding['code'], rest: string) =>
    finding(
      code,
      claim,
      [...new Set([envelopeId, mandateRef, excess?.link.id ?? mandateRef])],
      `${claim.opening} under ${cut(mandateRef)}${rest}.`,
    );
  if (excess) {
    const totals = `the ${excess.totals.join(' and ')} of ${cut(excess.link.id)}`;
    if (standing === 'reservation')
      return [about('RESERVATION_OVER_BUDGET', `, and with it the reservations alone pass ${totals}`)];
    const over = about('ALLOW_OVER_BUDGET', ` without reserving it, and with it the actions pass ${totals}`);
    return [claim.isInDoubt ? { ...over, severity: 'notice' } : over];
  }
  if (standing === 'reservation' || standing === 'reserved late') return [];
  const remark =
    standing === 'uncounted' ? '. It is in no sum, since the receiver is registered for no audience' : '';
  return [about('ALLOW_WITHOUT_RESERVATION', `, which has a total, without reserving it${remark}`)];
}
