import type { Authority } from './authority.js';
import { newHeader } from './builders.js';
import { digestOf } from './canonical.js';
import { denialOf } from './denial.js';
import { examineAction, type ExamineOptions } from './examine-action.js';
import { applyPolicy, type Policy, type PolicyContext } from './policy.js';
import { signRecord, type Signer } from './proof.js';
import { cut } from './refusal.js';
import type { ActionEnvelope, Mandate, Receipt } from './schemas.js';
import { CLOCK_SKEW_MS, type Outcome } from './scope.js';

export interface NonceStore {
  /** True on first use. It must be atomic. */
  consume(scope: string, nonce: string, expiresAt: Date): boolean | Promise<boolean>;
}

export interface VerifyOptions extends ExamineOptions {
  verifier: string;
  signer: Signer;
  nonces: NonceStore;
  policy?: Policy<PolicyContext>;
  now?: Date;
}

export interface Verification {
  receipt: Receipt;
  /** Present if the agent really signed it. */
  envelope?: ActionEnvelope;
  /** Present for an ALLOW. */
  authority?: Authority;
}

/** Each unmet constraint adds a reason code. Without a cap, a Mandate's issuer could make a Receipt too large to record. */
const MAX_REASON_CODES = 100;

/**
 * HACP verification, in the protocol's order. Every verdict comes as a signed Receipt. If a look-up cannot answer,
 * it throws, and no nonce is spent. It reserves nothing, so a total gives REVIEW.
 *
 * @example
 * const { receipt, authority } = await verifyAction(body, { authenticatedAgent, audience, verifier, signer, ... });
 * if (authority) await book(authority.envelope.action);
 */
export async function verifyAction(value: unknown, options: VerifyOptions): Promise<Verification> {
  const { now = new Date(), verifier, signer, policy } = options;
  const { envelope, authority, fault } = await examineAction(value, options, now);
  const outcome = authority ? (fault ?? (await admit(authority, options).catch(denialOf))) : fault;
  const about = { verifier, actionDigest: digestOf(value ?? null), envelope, policyVersion: policy?.version };
  return {
    receipt: await signReceipt(outcome, about, signer, now),
    envelope,
    authority: outcome.verdict === 'ALLOW' ? authority : undefined,
  };
}

/** Spends the nonce, and asks the policy. */
async function admit(
  authority: Authority,
  { audience, nonces, policy, skewMs }: VerifyOptions,
): Promise<Outcome> {
  const { agent, nonce } = authority.envelope;
  return (await nonces.consume(nonceScopeOf(audience, agent), nonce, nonceExpiryOf(authority, skewMs)))
    ? applyPolicy(authority, policy)
    : { verdict: 'DENY', reasonCodes: ['REPLAY_DETECTED'] };
}

export const nonceScopeOf = (audience: string, agent: string): string => `${audience}|${agent}`;

/** The Mandate is honoured for one skew past its end, and the store's clock may be another skew ahead of ours. */
export const nonceExpiryOf = ({ mandates }: Authority, skewMs = CLOCK_SKEW_MS): Date =>
  new Date(Date.parse((mandates.at(-1) as Mandate).notAfter) + 2 * skewMs);

/** Signs a verdict. Give `envelope` only if it is authentic: a forged one must not get a Receipt that names someone's Mandate. */
export function signReceipt(
  { verdict, reasonCodes }: Outcome,
  about: { verifier: string; actionDigest: string; envelope?: ActionEnvelope; policyVersion?: string },
  signer: Signer,
  now: Date,
): Promise<Receipt> {
  const payload = {
    ...newHeader('receipt'),
    verifier: about.verifier,
    verdict,
    actionDigest: about.actionDigest,
    mandateRef: about.envelope?.mandateRef ?? '',
    reasonCodes: [...new Set(reasonCodes)].slice(0, MAX_REASON_CODES).map((code) => cut(code, 256)),
    policyVersion: about.policyVersion ?? 'hacp-ledger/default@1',
    evaluatedAt: now.toISOString(),
  };
  return signRecord(payload, signer, now);
}
