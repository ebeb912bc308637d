import { cut, validityFault, type ActionEnvelope } from '#hacp';
import { scopeDenials } from '../action-denial.js';
import { linksOf } from '../chain.js';
import { approvalsAt, isRefused } from '../review.js';
import type { ActionHistory, ReservationEntry } from './action-history.js';
import { isUnderAudience } from './audience.js';
import { finding, listed, type Finding } from './finding.js';
import type { ChainStanding } from './judge-action.js';
import { reserved, type AuditFacts } from './record.js';
import { cutoffBefore } from './revocation-findings.js';

/** Says so if the ledger granted a reservation that it had to refuse. Only what was logged before it counts against it. */
export function reservationFindings(
  entry: ReservationEntry,
  envelope: ActionEnvelope,
  history: ActionHistory,
  chain: ChainStanding,
  facts: AuditFacts,
): Finding[] {
  const { record, index } = entry;
  const { decision } = chain.under;
  const reviews = (decision && history.reviewsBy(decision.principal, facts)?.counting) ?? [];
  const earlier = reviews.filter((each) => each.entry.index < index);
  const settlement = history.handlingBy(record.verifier)?.settlement;
  const cutoff = cutoffBefore(entry, [
    ...chain.cutoffs,
    ...facts.compromisesOf(envelope.proof.verificationMethod),
  ]);
  const isReviewed = approvalsAt(earlier, Date.parse(entry.recordedAt)).length > 0;
  const denials = denialsOf(entry, envelope, chain, isReviewed);
  const faults = [
    history.firstReservation < index && `it was reserved already (entry ${history.firstReservation})`,
    settlement && settlement.index < index && `it was settled already (entry ${settlement.index})`,
    cutoff && `its authority had been ended (entry ${cutoff.index})`,
    isRefused(earlier) && 'the person had refused it',
    denials.length > 0 && `its chain denies it (${listed(denials)})`,
  ].filter((fault) => typeof fault === 'string');
  if (faults.length === 0) return [];
  const message = `${reserved(entry)} under ${cut(envelope.mandateRef)}, although ${faults.join(', and ')}.`;
  return [
    finding('RESERVATION_INVALID', { id: record.id, index }, [envelope.id, envelope.mandateRef], message),
  ];
}

/** The reason codes with which the sequencer denies the action, as of the reservation. */
function denialsOf(
  { record: { audience }, index, recordedAt }: ReservationEntry,
  envelope: ActionEnvelope,
  { under }: ChainStanding,
  isReviewed: boolean,
): string[] {
  const { chain, decision, mandates, leaf } = under;
  // A bundle may withhold a chain, and that is no fault of the reservation's.
  if (!decision || !leaf || chain.missing.length > 0) return under.faults.domain;
  const timing = { now: Date.parse(recordedAt), maxEnvelopeAgeMs: isReviewed ? Infinity : undefined };
  return [
    linksOf(chain).some(({ entry }) => entry.index > index) && 'CHAIN_NOT_RECORDED',
    ...under.denials,
    envelope.agent !== leaf.subject && 'MANDATE_SUBJECT_MISMATCH',
    !leaf.audience.includes(audience) && 'AUDIENCE_MISMATCH',
    !isUnderAudience(envelope.action.target, audience) && 'TARGET_MISMATCH',
    validityFault(mandates, envelope, timing),
    ...scopeDenials(decision, leaf, envelope, timing.now),
  ].filter((code) => typeof code === 'string');
}
