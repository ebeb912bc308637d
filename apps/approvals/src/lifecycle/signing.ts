import {
  CALL_SKEW_MS,
  citationsOf,
  readConfirmation,
  type Confirmation,
  type EntryDigests,
  type Signatures,
} from '#approvals';
import { Attestation, Decision, Mandate, Refusal, sameJson } from '#hacp';
import { decisionDifferences, mandateExcesses } from '#rules';
import { isSignedProposal, unanswered } from './proposals.js';
import { Entries, hasOnly, openContent, type StoredRequest, type Transition } from './request.js';

// From an approval in the log to records in the ledger.

/** Notes the ledger's digests of a confirmation and its approval, unless the proposal has moved on. */
export function noteEvidence(
  { content }: StoredRequest,
  refId: string,
  digests: EntryDigests,
): Transition | undefined {
  const { proposal } = content ?? {};
  if (!content || !proposal?.approval || content.message.id !== refId) return undefined;
  if (sameJson(proposal.approval.digests ?? [], digests)) return undefined;
  return {
    set: { content: { ...content, proposal: { ...proposal, approval: { ...proposal.approval, digests } } } },
  };
}

/** Takes records whose signatures are good. From here on nothing but the ledger's refusal can undo the approval. */
export function sign(request: StoredRequest, records: Signatures, now: number): Transition | undefined {
  if (isSignedProposal(request)) return undefined;
  const { message, proposal } = openContent(request);
  if (!proposal) throw new Refusal('INVALID_ANSWER', 'this is no proposal, so it has no terms');
  const { entry, digests } = proposal.approval ?? {};
  if (!entry || !digests)
    throw new Refusal(
      'TERMS_CHANGED',
      'the latest confirmation has not been approved: read the proposal again',
    );
  const faults = differences(records, readConfirmation(message), digests);
  if (faults.length > 0)
    throw new Refusal(
      'TERMS_DIFFER',
      `the records are not what was confirmed: ${faults.slice(0, 10).join(', ')}`,
    );
  requireTimely(records, Date.parse(entry.timestamp), now);
  return { set: { listed: 0, unrecorded: records } };
}

/** The ledger has both records. */
export function recorded({ content, unrecorded: records }: StoredRequest): Transition | undefined {
  if (!records) return undefined;
  return {
    set: {
      state: 'APPROVED',
      unrecorded: null,
      decision_id: records.decision.id,
      mandate_id: records.mandate.id,
      content: content?.proposal ? { ...content, proposal: { ...content.proposal, records } } : null,
    },
  };
}

/** The ledger has refused one of the records, so the person is asked again. */
export function refused({ content, logged_at }: StoredRequest, now: number): Transition {
  if (!content) return { set: { state: 'CANCELLED', unrecorded: null } };
  const entries = new Entries(logged_at, now);
  return entries.with({ listed: 1, unrecorded: null, content: unanswered(entries, content) });
}

/** The members in which the records say more, less or other than the confirmation. */
function differences(
  { decision, mandate }: Signatures,
  shown: Confirmation,
  digests: EntryDigests,
): string[] {
  const { terms } = shown;
  const cited = citationsOf(shown, digests);
  const isRight = {
    'decision.evidence': sameJson(decision.evidence, cited.evidence),
    'decision.fieldSources': sameJson(decision.fieldSources, cited.fieldSources),
    'decision.attestation.method': decision.attestation.method === 'DIRECT_CONFIRMATION',
    'mandate.issuer': mandate.issuer === terms.principal.id,
    'mandate.decisionRef': mandate.decisionRef === decision.id,
    'mandate.parentMandateRef': mandate.parentMandateRef === undefined,
    // An audit allows a narrower Mandate. Here the agent is told of each change, so there can be no other.
    'mandate.constraints': sameJson(mandate.constraints, terms.constraints),
    'mandate.audience': mandate.audience.length === terms.mandate.audience.length,
    'mandate.notAfter': Date.parse(mandate.notAfter) === Date.parse(terms.mandate.notAfter),
    'mandate.maxDelegationDepth': mandate.maxDelegationDepth === terms.mandate.maxDelegationDepth,
    'unknown members':
      hasOnly(decision, Decision.shape) &&
      hasOnly(decision.attestation, Attestation.shape) &&
      hasOnly(mandate, Mandate.shape),
  };
  return [
    ...new Set([
      ...decisionDifferences(decision, terms).map((name) => `decision.${name}`),
      ...mandateExcesses(mandate, decision, terms).map((name) => `mandate.${name}`),
      ...Object.entries(isRight).flatMap(([name, right]) => (right ? [] : [name])),
    ]),
  ];
}

function requireTimely({ decision, mandate }: Signatures, approvedAt: number, now: number): void {
  const { attestedAt, proof } = decision.attestation;
  const times = [decision.createdAt, attestedAt, proof.createdAt, mandate.validFrom, mandate.proof.createdAt];
  if (!times.map(Date.parse).every((time) => time >= approvedAt - CALL_SKEW_MS && time <= now + CALL_SKEW_MS))
    throw new Refusal(
      'TERMS_DIFFER',
      "the records' times are not those of the approval: check your device's clock",
    );
}
