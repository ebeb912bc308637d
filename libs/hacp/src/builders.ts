import { withoutUndefined } from './canonical.js';
import { delegationFaults } from './delegation.js';
import { parseRecord } from './parse-record.js';
import { signDecision, signRecord, type Signer, type Unsigned } from './proof.js';
import { Refusal } from './refusal.js';
import {
  HACP_VERSION,
  type ActionEnvelope,
  type Attestation,
  type Decision,
  type HacpRecord,
  type HacpType,
  type Mandate,
  type Revocation,
} from './schemas.js';

const ID_PREFIXES: Record<HacpType, string> = {
  decision: 'dec_',
  mandate: 'mandate_',
  'action-envelope': 'act_',
  receipt: 'rcpt_',
  revocation: 'rev_',
};

type Given<T, Needed extends keyof T> = Pick<T, Needed> &
  Partial<Omit<T, 'hacpVersion' | 'type' | 'proof' | 'state' | 'attestation'>>;

export type ProposedDecision = Omit<Unsigned<Decision>, 'state'> & { state: 'PROPOSED' };

export interface Approval extends Pick<Attestation, 'method' | 'assuranceLevel'> {
  /** The `fieldSources` paths of inferred values that the person has seen and confirmed. */
  confirmed?: readonly string[];
}

/** The members that every new object starts with. */
export const newHeader = <T extends HacpType>(type: T) =>
  ({ hacpVersion: HACP_VERSION, type, id: `${ID_PREFIXES[type]}${crypto.randomUUID()}` }) as const;

/**
 * A Decision for a person to review. It carries no authority until it is attested.
 *
 * @example
 * const proposal = proposeDecision({
 *   principal: { id: 'did:web:alice.example', type: 'HUMAN' },
 *   intent: { type: 'flight.book', statement: 'Book a flight to New York.' },
 *   constraints: { maxAmount: { currency: 'USD', value: '600.00' } },
 * });
 */
export function proposeDecision(
  terms: Given<Decision, 'principal' | 'intent'>,
  at = new Date(),
): ProposedDecision {
  const defaults = { constraints: {}, evidence: [], fieldSources: [], createdAt: at.toISOString() };
  return { ...newHeader('decision'), ...defaults, ...withoutUndefined(terms), state: 'PROPOSED' };
}

/**
 * Signs a proposal. A value that a model inferred must be confirmed: dropping it could widen the Decision as much as
 * keeping it could.
 *
 * @example
 * await attestDecision(proposal, { method: 'DIRECT_CONFIRMATION', assuranceLevel: 'HACP_L2' }, signer);
 */
export async function attestDecision(
  proposal: ProposedDecision,
  approval: Approval,
  signer: Signer,
  at = new Date(),
): Promise<Decision> {
  const unconfirmed = proposal.fieldSources.filter(
    ({ basis, path }) => basis === 'INFERRED' && !approval.confirmed?.includes(path),
  );
  if (unconfirmed.length > 0) {
    throw new Refusal(
      'INFERRED_VALUE_NOT_CONFIRMED',
      `inferred and not confirmed: ${unconfirmed.map(({ path }) => path).join(', ')}`,
    );
  }
  return wellFormed(await signDecision({ ...proposal, state: 'ATTESTED' }, approval, signer, at));
}

/**
 * A root Mandate. Unless told otherwise, it passes on the Decision's whole scope and cannot be delegated further.
 *
 * @example
 * const root = await issueMandate(decision, { subject: agentId, audience: ['https://air.example'], notAfter }, signer);
 */
export function issueMandate(
  decision: Decision,
  terms: Given<Mandate, 'subject' | 'audience' | 'notAfter'>,
  signer: Signer,
  at = new Date(),
): Promise<Mandate> {
  const inherited = {
    issuer: decision.principal.id,
    decisionRef: decision.id,
    permissions: [decision.intent.type],
  };
  return signMandate(decision, { ...inherited, ...withoutUndefined(terms) }, signer, at);
}

/**
 * A Mandate under another. `constraints` are laid over the parent's, and it refuses to widen anything.
 *
 * @example
 * const constraints = { maxAmount: { currency: 'USD', value: '400.00' } };
 * const child = await delegateMandate(root, { subject: subAgentId, constraints }, agentSigner);
 */
export function delegateMandate(
  parent: Mandate,
  terms: Given<Mandate, 'subject'>,
  signer: Signer,
  at = new Date(),
): Promise<Mandate> {
  const { subject: issuer, decisionRef, id: parentMandateRef, permissions, audience, notAfter } = parent;
  return signMandate(
    parent,
    { issuer, decisionRef, parentMandateRef, permissions, audience, notAfter, ...withoutUndefined(terms) },
    signer,
    at,
  );
}

/**
 * A signed request to act under a Mandate, with a new nonce.
 *
 * @example
 * const action = { type: 'flight.book', target: 'https://air.example/flights/UA123', parameters: { amount } };
 * const envelope = await createEnvelope(mandate, { action }, agentSigner);
 */
export async function createEnvelope(
  mandate: Pick<Mandate, 'id' | 'subject'>,
  terms: Given<ActionEnvelope, 'action'>,
  signer: Signer,
  at = new Date(),
): Promise<ActionEnvelope> {
  const defaults = {
    mandateRef: mandate.id,
    agent: mandate.subject,
    nonce: crypto.randomUUID(),
    createdAt: at.toISOString(),
  };
  return wellFormed(
    await signRecord(
      { ...newHeader('action-envelope'), ...defaults, ...withoutUndefined(terms) },
      signer,
      at,
    ),
  );
}

/**
 * Revokes a Decision or a Mandate. It takes effect at once, unless `effectiveAt` is later.
 *
 * @example
 * await ledger.record(await createRevocation({ issuer, objectRef: mandate.id, reason: 'Plans changed.' }, signer));
 */
export async function createRevocation(
  terms: Given<Revocation, 'issuer' | 'objectRef' | 'reason'>,
  signer: Signer,
  at = new Date(),
): Promise<Revocation> {
  const { createdAt = at.toISOString(), effectiveAt = createdAt } = terms;
  return wellFormed(
    await signRecord(
      { ...newHeader('revocation'), ...withoutUndefined(terms), createdAt, effectiveAt },
      signer,
      at,
    ),
  );
}

async function signMandate(
  above: Decision | Mandate,
  terms: Given<Mandate, 'issuer' | 'subject' | 'decisionRef' | 'permissions' | 'audience' | 'notAfter'>,
  signer: Signer,
  at: Date,
): Promise<Mandate> {
  const payload = {
    ...newHeader('mandate'),
    maxDelegationDepth: 0,
    validFrom: at.toISOString(),
    nonce: crypto.randomUUID(),
    ...terms,
    permissions: [...new Set(terms.permissions)].sort(),
    audience: [...new Set(terms.audience)].sort(),
    constraints: { ...above.constraints, ...terms.constraints },
  };
  const [fault] = delegationFaults(payload, above);
  if (fault) throw new Refusal(fault, `the Mandate would not stay within ${above.id}: ${fault}`);
  return wellFormed(await signRecord(payload, signer, at));
}

const wellFormed = <T extends HacpRecord>(record: T): T => parseRecord(record) as T;
