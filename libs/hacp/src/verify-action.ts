import { z } from 'zod';
import { newHeader } from './builders.js';
import { digestOf, isObject } from './canonical.js';
import { delegationFaults, MAX_CHAIN_LENGTH } from './delegation.js';
import type { AnyErrorCode } from './error-codes.js';
import { isOrganizationOf } from './key.js';
import { signRecord, type Signer } from './proof.js';
import { cut, type Refusal } from './refusal.js';
import {
  ActionEnvelope,
  Decision,
  HACP_VERSION,
  Mandate,
  type Attestation,
  type JsonAction,
  type JsonDecision,
  type JsonMandate,
  type Receipt,
  Verdict,
} from './schemas.js';
import { CLOCK_SKEW_MS, isTime, scopeFault, validityFault, type Outcome, type Timing } from './scope.js';
import { checkSignedBy, type KeyContext, type Resolve, type SignatureCheck } from './signature-check.js';

/** What an action rests on, once its signatures and chain have been checked. */
export interface Authority {
  envelope: ActionEnvelope;
  decision: Decision;
  /** Root first. */
  mandates: Mandate[];
}

export interface RevocationResolver {
  isRevoked(objectRef: string, at: Date, authority: Authority): boolean | Promise<boolean>;
}

export interface NonceStore {
  /** True on first use. It must be atomic. */
  consume(scope: string, nonce: string, expiresAt: Date): boolean | Promise<boolean>;
}

export interface PolicyDecision {
  verdict: Verdict;
  reasonCodes?: string[];
}

/** What a policy is shown: the authority, and the same again under the reference SDK's names. */
export interface PolicyContext extends Authority {
  decision: JsonDecision;
  action: JsonAction;
  authenticatedAgent: string;
  mandateChain: JsonMandate[];
}

export interface Policy<Context = Authority> {
  version: string;
  evaluate(authority: Context): PolicyDecision | Promise<PolicyDecision>;
}

export interface VerifyOptions extends KeyContext, Omit<Timing, 'now'> {
  /** Who the receiver's own authentication says is calling. */
  authenticatedAgent: string;
  audience: string;
  verifier: string;
  signer: Signer;
  resolveMandate: Resolve<Mandate>;
  resolveDecision: Resolve<Decision>;
  revocations: RevocationResolver;
  nonces: NonceStore;
  policy?: Policy<PolicyContext>;
  /** If it says yes, the verdict is REVIEW. */
  isSuperseded?: (decisionId: string) => boolean | Promise<boolean>;
  /** `HACP_L1` unless given. */
  minAssurance?: Attestation['assuranceLevel'];
  now?: Date;
}

export interface Verification {
  receipt: Receipt;
  /** Present if the agent really signed it. */
  envelope?: ActionEnvelope;
  /** Present for an ALLOW. */
  authority?: Authority;
}

const PASSED = [
  'DECISION_ATTESTATION_VALID',
  'AGENT_IDENTITY_BOUND',
  'MANDATE_CHAIN_VALID',
  'INTENT_MATCH',
  'WITHIN_SCOPE',
];

/** Each unmet constraint adds a reason code. Without a cap, a Mandate's issuer could make a Receipt too large to record. */
const MAX_REASON_CODES = 100;

/** If a look-up throws one of these, the verdict is DENY. Any other error is rethrown, with no verdict. */
const PROTOCOL_ERRORS: AnyErrorCode[] = [
  'OBJECT_NOT_FOUND',
  'INVALID_PROOF',
  'INVALID_REVOCATION',
  'STATUS_PROOF_INVALID',
];

// Version, times and proof each have a step and a code of their own, so the shape check lets them through.
const anything = z.unknown().optional();
const EnvelopeShape = ActionEnvelope.extend({ proof: anything });
const MandateShape = Mandate.extend({
  hacpVersion: anything,
  type: anything,
  validFrom: z.string(),
  notAfter: z.string(),
  proof: anything,
});

const PolicyDecisionShape = z.object({ verdict: Verdict, reasonCodes: z.array(z.string()).optional() });

/** Thrown by `check` to end verification early, with a verdict. */
class Denial extends Error {
  constructor(readonly outcome: Outcome) {
    super(outcome.verdict);
  }
}

function check(holds: unknown, ...reasonCodes: string[]): asserts holds {
  if (!holds) throw new Denial({ verdict: 'DENY', reasonCodes });
}

/**
 * HACP verification, in the protocol's order. Every verdict comes as a signed Receipt. If a look-up cannot answer,
 * it throws, and no nonce is spent.
 *
 * @example
 * const { receipt, authority } = await verifyAction(body, { authenticatedAgent, audience, verifier, signer, ... });
 * if (authority) await book(authority.envelope.action);
 */
export async function verifyAction(value: unknown, options: VerifyOptions): Promise<Verification> {
  const { now = new Date(), verifier, signer, policy } = options;
  let envelope: ActionEnvelope | undefined;
  let authority: Authority | undefined;
  let outcome: Outcome;
  try {
    envelope = await authenticate(value, options, now.getTime());
    check(options.authenticatedAgent === envelope.agent, 'AGENT_AUTHENTICATION_FAILED');
    authority = await resolveAuthority(envelope, options);
    outcome = await authorize(authority, options, now);
  } catch (error) {
    const { code = '' } = error as Partial<Refusal>;
    if (!(error instanceof Denial) && !PROTOCOL_ERRORS.includes(code)) throw error;
    outcome = error instanceof Denial ? error.outcome : { verdict: 'DENY', reasonCodes: [code] };
  }
  const payload = {
    ...newHeader('receipt'),
    verifier,
    verdict: outcome.verdict,
    actionDigest: digestOf(value ?? null),
    // A forged envelope must not get a signed Receipt that names someone's Mandate.
    mandateRef: envelope?.mandateRef ?? '',
    reasonCodes: [...new Set(outcome.reasonCodes)].slice(0, MAX_REASON_CODES).map((code) => cut(code, 256)),
    policyVersion: policy?.version ?? 'hacp-ledger/default@1',
    evaluatedAt: now.toISOString(),
  };
  return {
    receipt: await signRecord(payload, signer, now),
    envelope,
    authority: outcome.verdict === 'ALLOW' ? authority : undefined,
  };
}

async function authenticate(value: unknown, options: VerifyOptions, now: number): Promise<ActionEnvelope> {
  check(
    isObject(value) && value.hacpVersion === HACP_VERSION && value.type === 'action-envelope',
    'VERSION_OR_TYPE_NOT_SUPPORTED',
  );
  check(isTime(value.createdAt), 'ACTION_TIME_INVALID');
  check(EnvelopeShape.safeParse(value).success, 'MALFORMED_ENVELOPE');
  const envelope = value as unknown as ActionEnvelope;
  const signature = await checkSignedBy(envelope, options, { receivedAt: now, skewMs: options.skewMs });
  checkKeyIsKnown(signature);
  check(signature !== 'bad signature', 'ACTION_SIGNATURE_INVALID');
  check(signature === 'good', 'ACTION_SIGNER_NOT_AUTHORIZED');
  return envelope;
}

async function resolveAuthority(envelope: ActionEnvelope, options: VerifyOptions): Promise<Authority> {
  const mandates: Mandate[] = [];
  for (let ref: string | undefined = envelope.mandateRef; ref; ref = mandates[0]?.parentMandateRef) {
    check(mandates.length < MAX_CHAIN_LENGTH && !mandates.some(({ id }) => id === ref), 'INVALID_MANDATE');
    const mandate: Mandate | undefined | null = await options.resolveMandate(ref);
    check(mandate, 'OBJECT_NOT_FOUND');
    check(MandateShape.safeParse(mandate).success, 'INVALID_MANDATE');
    check(mandate.id === ref, 'DELEGATION_REFERENCE_MISMATCH');
    mandates.unshift(mandate);
  }
  const leaf = mandates.at(-1);
  check(leaf, 'MANDATE_NOT_FOUND');

  const decision = await options.resolveDecision(leaf.decisionRef);
  check(decision, 'OBJECT_NOT_FOUND');
  const isAttested =
    Decision.safeParse(decision).success &&
    decision.attestation.attestedAt === decision.attestation.proof.createdAt;
  check(isAttested && decision.id === leaf.decisionRef, 'DECISION_ATTESTATION_INVALID');
  const attestation = await checkSignedBy(decision, options);
  checkKeyIsKnown(attestation);
  check(attestation === 'good', 'DECISION_ATTESTATION_INVALID');
  check(decision.attestation.assuranceLevel >= (options.minAssurance ?? 'HACP_L1'), 'ASSURANCE_TOO_LOW');

  const faults: string[] = [];
  for (const [i, mandate] of mandates.entries()) {
    if (mandate.hacpVersion !== HACP_VERSION || mandate.type !== 'mandate') {
      faults.push('INVALID_MANDATE_TYPE_OR_VERSION');
      continue;
    }
    if (mandate.decisionRef !== decision.id) faults.push('DECISION_CHAIN_MISMATCH');
    const asOrganization = i === 0 && isOrganizationOf(mandate.issuer, decision.principal);
    const signature = await checkSignedBy(mandate, options, { asOrganization });
    checkKeyIsKnown(signature);
    if (signature !== 'good')
      faults.push(
        signature === 'bad signature' ? 'MANDATE_SIGNATURE_INVALID' : 'MANDATE_SIGNER_NOT_AUTHORIZED',
      );
    const parent = mandates[i - 1];
    faults.push(...delegationFaults(mandate, parent ? { ...parent, type: 'mandate' } : decision));
  }
  check(faults.length === 0, ...faults);
  return { envelope, decision, mandates };
}

async function authorize(authority: Authority, options: VerifyOptions, at: Date): Promise<Outcome> {
  const { envelope, decision, mandates } = authority;
  const { audience, revocations, skewMs = CLOCK_SKEW_MS } = options;
  const leaf = mandates.at(-1) as Mandate;
  const timing = { now: at.getTime(), skewMs, maxEnvelopeAgeMs: options.maxEnvelopeAgeMs };

  check(leaf.subject === envelope.agent, 'MANDATE_SUBJECT_MISMATCH');
  check(leaf.audience.includes(audience), 'AUDIENCE_MISMATCH');
  const untimely = validityFault(mandates, envelope, timing);
  check(!untimely, untimely ?? '');
  for (const { id } of mandates) check(!(await revocations.isRevoked(id, at, authority)), 'MANDATE_REVOKED');
  check(!(await revocations.isRevoked(decision.id, at, authority)), 'DECISION_REVOKED');
  const outOfScope = scopeFault(decision, leaf, envelope, timing);
  if (outOfScope) return outOfScope;
  if (await options.isSuperseded?.(decision.id))
    return { verdict: 'REVIEW', reasonCodes: ['DECISION_SUPERSEDED'] };

  // The Mandate is honoured for one skew past its end, and the store's clock may be another skew ahead of ours.
  const keepUntil = new Date(Date.parse(leaf.notAfter) + 2 * skewMs);
  check(
    await options.nonces.consume(`${audience}|${envelope.agent}`, envelope.nonce, keepUntil),
    'REPLAY_DETECTED',
  );
  const context = {
    ...authority,
    action: envelope.action,
    authenticatedAgent: envelope.agent,
    mandateChain: mandates,
  } as PolicyContext;
  const { verdict, reasonCodes = [] }: PolicyDecision = options.policy
    ? checkPolicyDecision(await options.policy.evaluate(context))
    : { verdict: 'ALLOW' };
  return { verdict, reasonCodes: [...PASSED, ...reasonCodes] };
}

/** A policy that returns no verdict is a programming error, and must not count as an ALLOW. */
function checkPolicyDecision(decision: PolicyDecision): PolicyDecision {
  if (PolicyDecisionShape.safeParse(decision).success) return decision;
  throw new TypeError('policy.evaluate must give { verdict: ALLOW, DENY or REVIEW, reasonCodes?: string[] }');
}

const checkKeyIsKnown = (signature: SignatureCheck): void =>
  check(signature !== 'unknown key', 'INVALID_PROOF');
