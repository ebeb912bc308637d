import { cut, type ActionEnvelope, type Receipt, type Review } from '#hacp';
import type { Cutoff } from '../feed-item.js';
import { reservationOf, type ActionHistory } from './action-history.js';
import { mayHaveReceived } from './audience.js';
import { finding, type Finding } from './finding.js';
import { mayBeForged, type Action, type AuditFacts } from './record.js';
import { replayAllow, type ChainUnderAudit } from './replay-allow.js';
import { reviewStandingOf } from './review-findings.js';
import { reservedRevocationFindings, revocationFindings } from './revocation-findings.js';

// The checks that need no other action. `verify` and the ledger's live findings both call them.

/** The chain that an action is judged under, and the cutoffs that bind it. */
export interface ChainStanding {
  under: ChainUnderAudit;
  cutoffs: readonly Cutoff[];
}

/** Whether a Receipt may be a thief's. */
export const isInDoubt = ({ receipt, recordedAt }: Action, facts: AuditFacts): boolean =>
  mayBeForged({ record: receipt, recordedAt }, facts);

/** The findings about one Receipt. Give `chain` for an ALLOW, which is then replayed. */
export function receiptFindings(
  action: Action,
  chain: ChainStanding | undefined,
  facts: AuditFacts,
  graceMs: number,
): Finding[] {
  const findings = [
    ...stolenKeyFindings(action, facts),
    ...mismatches(action),
    ...(chain ? allowFindings(action, chain, facts, graceMs) : []),
  ];
  return findings[0]?.code === 'RECEIPT_IN_DOUBT'
    ? findings.map((each) => ({ ...each, severity: 'notice' }))
    : findings;
}

function allowFindings(action: Action, chain: ChainStanding, facts: AuditFacts, graceMs: number): Finding[] {
  const { envelope, receipt, history } = action;
  const review = reviewStandingOf(action, chain.under.decision, facts);
  const compromisesOf = (signed?: ActionEnvelope | Review) =>
    signed ? facts.compromisesOf(signed.proof.verificationMethod) : [];
  const cutoffs = [...chain.cutoffs, ...compromisesOf(envelope)];
  const ofApproval = compromisesOf(review.approval?.review).filter(
    ({ index }) => !cutoffs.some((cutoff) => cutoff.index === index),
  );
  const reservation = reservationOf(action, history?.handlingBy(receipt.verifier));
  return [
    // The sequencer reserves a fresh envelope whatever became of its approval, so for that the receiver has its grace.
    ...(reservation ? reservedRevocationFindings(action, reservation, cutoffs, graceMs) : []),
    ...revocationFindings(action, reservation ? ofApproval : [...cutoffs, ...ofApproval], graceMs),
    ...replayAllow(action, chain.under, facts, review),
  ];
}

/**
 * For a reserved envelope, whether the log shows if it ran: whoever reserved it has allowed it, or reported that it
 * failed. An earlier REVIEW, or another's DENY, shows nothing then. For any other envelope, ask `answers`.
 */
export const isReservationAnswered = ({ reserved }: ActionHistory): boolean | undefined =>
  reserved.length === 0
    ? undefined
    : reserved.every(({ allows, settlement }) => allows.length > 0 || settlement?.record.result === 'FAILED');

/** Whether a Receipt shows what became of an envelope. Anyone can sign a DENY for any envelope. */
export const answers = (receipt: Receipt, envelope: ActionEnvelope, facts: AuditFacts): boolean =>
  receipt.verdict === 'ALLOW' || mayHaveReceived(receipt.verifier, envelope, facts);

/** For an envelope that no Receipt answers: the action may have run, and its Receipt been lost, refused or held back. */
export function unansweredFinding(
  { id, agent, mandateRef }: ActionEnvelope,
  index: number,
  history?: ActionHistory,
): Finding {
  const lack = history?.reserved.length
    ? 'it is reserved, but the evidence holds no ALLOW for it from its receiver, and no outcome that gives it back'
    : 'the evidence holds no Receipt for it from its receiver, so nothing shows whether the action ran';
  const message = `${cut(agent)} signed the envelope ${cut(id)} under ${cut(mandateRef)}, and ${lack}.`;
  return finding('ENVELOPE_WITHOUT_RECEIPT', { id, index }, [mandateRef], message);
}

function stolenKeyFindings(action: Action, facts: AuditFacts): Finding[] {
  const key = action.receipt.proof.verificationMethod;
  const since = facts.key(key)?.compromisedSince;
  if (since === undefined) return [];
  const signed = `Receipt ${cut(action.id)} is signed by ${cut(key)}, which is compromised since ${cut(since)}`;
  if (isInDoubt(action, facts))
    return [
      finding(
        'RECEIPT_IN_DOUBT',
        action,
        [key],
        `${signed}. It may be forged, so findings about it are only notices.`,
      ),
    ];
  return action.receipt.verdict === 'ALLOW'
    ? [finding('KEY_COMPROMISED_LATER', action, [key], `${signed}. It was recorded before then.`)]
    : [];
}

function mismatches(action: Action): Finding[] {
  const { receipt, envelope } = action;
  // A verifier that could not authenticate an envelope does well to name no Mandate.
  if (
    !envelope ||
    envelope.mandateRef === receipt.mandateRef ||
    (receipt.verdict === 'DENY' && receipt.mandateRef === '')
  )
    return [];
  const message = `Receipt ${cut(receipt.id)} of ${cut(receipt.verifier)} names the Mandate ${cut(receipt.mandateRef)}, but its envelope ${cut(envelope.id)} names ${cut(envelope.mandateRef)}.`;
  return [
    finding('RECEIPT_MISMATCH', action, [envelope.id, receipt.mandateRef, envelope.mandateRef], message),
  ];
}
