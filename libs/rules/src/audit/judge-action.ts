import { cut, type ActionEnvelope, type Receipt } from '#hacp';
import type { Cutoff } from '../feed-item.js';
import { mayHaveReceived } from './audience.js';
import { finding, type Finding } from './finding.js';
import type { Action, AuditFacts } from './record.js';
import { replayAllow, type ChainUnderAudit } from './replay-allow.js';
import { revocationFindings } from './revocation-findings.js';

// The checks that need no other action. `verify` and the ledger's live findings both call them.

/** The chain that an action is judged under, and the cutoffs that bind it. */
export interface ChainStanding {
  under: ChainUnderAudit;
  cutoffs: readonly Cutoff[];
}

/** Whether a Receipt was recorded after its own key was stolen, and so may be the thief's. */
export function isInDoubt({ receipt, recordedAt }: Action, facts: AuditFacts): boolean {
  const since = facts.key(receipt.proof.verificationMethod)?.compromisedSince;
  return since !== undefined && !(Date.parse(recordedAt) < Date.parse(since));
}

/** The findings about one Receipt. Give `chain` for an ALLOW, which is then replayed. */
export function receiptFindings(
  action: Action,
  chain: ChainStanding | undefined,
  facts: AuditFacts,
  graceMs: number,
): Finding[] {
  const { envelope } = action;
  const findings = [...stolenKeyFindings(action, facts), ...mismatches(action)];
  if (chain) {
    const cutoffs = [
      ...chain.cutoffs,
      ...(envelope ? facts.compromisesOf(envelope.proof.verificationMethod) : []),
    ];
    findings.push(
      ...revocationFindings(action, cutoffs, graceMs),
      ...replayAllow(action, chain.under, facts),
    );
  }
  return findings[0]?.code === 'RECEIPT_IN_DOUBT'
    ? findings.map((each) => ({ ...each, severity: 'notice' }))
    : findings;
}

/** Whether a Receipt shows what became of an envelope. Anyone can sign a DENY for any envelope. */
export const answers = (receipt: Receipt, envelope: ActionEnvelope, facts: AuditFacts): boolean =>
  receipt.verdict === 'ALLOW' || mayHaveReceived(receipt.verifier, envelope, facts);

/** For an envelope that no Receipt answers: the action may have run, and its Receipt been lost, refused or held back. */
export function unansweredFinding({ id, agent, mandateRef }: ActionEnvelope, index: number): Finding {
  const message = `${cut(agent)} signed the envelope ${cut(id)} under ${cut(mandateRef)}, and the evidence holds no Receipt for it from its receiver, so nothing shows whether the action ran.`;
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
