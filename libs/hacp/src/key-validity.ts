import type { ErrorCode } from './error-codes.js';
import type { SignedRecord } from './extension-records.js';
import type { VerificationKey } from './key.js';
import { proofOf, PURPOSES } from './proof.js';
import { quote, Refusal } from './refusal.js';
import { CLOCK_SKEW_MS } from './scope.js';

/** A signature, and why it is being judged. Times are milliseconds since 1970. */
export interface KeyUse {
  /** `record`: to keep it in the log as evidence. `rely`: to act on it. */
  to: 'record' | 'rely';
  /** One of `PURPOSES`. Any other, or none, is never accepted from a compromised key. */
  purpose?: string;
  /** The time that the proof claims. */
  signedAt: number;
  /** When a receiver got it. The present unless given. */
  receivedAt?: number;
  skewMs?: number;
}

const ACCEPTED_AFTER_COMPROMISE: Record<KeyUse['to'], readonly (string | undefined)[]> = {
  // What was done with a stolen key is evidence, which an audit needs.
  record: [PURPOSES['action-envelope'], PURPOSES.receipt],
  // A revocation only takes authority away. Ignoring it would bring the revoked object back.
  rely: [PURPOSES.revocation],
};

/**
 * The one rule for whether a key's activation, retirement and compromise let it make a signature. It gives the reason
 * if they do not. Whose key it is, is the question of `speaksFor`.
 *
 * @example
 * const fault = keyUseFault(key, { to: 'rely', purpose: PURPOSES.mandate, signedAt: Date.parse(proof.createdAt) });
 */
export function keyUseFault(key: VerificationKey, use: KeyUse): Refusal | undefined {
  const { to, purpose, signedAt, receivedAt = Date.now(), skewMs = CLOCK_SKEW_MS } = use;
  const evenIfCompromised = ACCEPTED_AFTER_COMPROMISE[to].includes(purpose);
  const fault = keyFaultAt(key, signedAt, { evenIfCompromised });
  if (fault || to !== 'rely' || purpose !== PURPOSES['action-envelope']) return fault;
  return isTooLateToAct(key, receivedAt, skewMs) ? retired(key) : undefined;
}

/** Why the log may not hold this record, given its key's history. */
export const keyStandingFault = (record: SignedRecord, key: VerificationKey): Refusal | undefined =>
  keyUseFault(key, {
    to: 'record',
    purpose: PURPOSES[record.type],
    signedAt: Date.parse(proofOf(record).createdAt),
  });

/**
 * Why the log may not hold a reservation, an outcome or a review. Its key must also stand when it is logged, or a backdated
 * proof would let a retired key give money back or approve an action.
 */
export const extensionKeyFault = (
  record: SignedRecord,
  key: VerificationKey,
  loggedAt: number,
): Refusal | undefined => keyStandingFault(record, key) ?? keyFaultAt(key, loggedAt);

/** Why a key may not sign at a time. A compromise rules out every time, since a thief can backdate a proof. */
export function keyFaultAt(
  key: VerificationKey,
  signedAt: number,
  { evenIfCompromised = false } = {},
): Refusal | undefined {
  if (key.compromisedSince && !evenIfCompromised) {
    return refusal(key, 'KEY_COMPROMISED', `is compromised since ${key.compromisedSince}`);
  }
  // The comparisons are negated so that an unreadable time, which is NaN, fails.
  if (key.activatedAt && !(signedAt >= Date.parse(key.activatedAt))) {
    return refusal(key, 'KEY_NOT_ACTIVE', `was not active until ${key.activatedAt}`);
  }
  return key.retiredAt && !(signedAt < Date.parse(key.retiredAt)) ? retired(key) : undefined;
}

/** An envelope is signed just before it is sent, so one that arrives after its key was retired has been backdated. */
export const isTooLateToAct = (
  key: Pick<VerificationKey, 'retiredAt'>,
  now: number,
  skewMs: number,
): boolean => key.retiredAt !== undefined && now - skewMs >= Date.parse(key.retiredAt);

const retired = (key: VerificationKey): Refusal =>
  refusal(key, 'KEY_RETIRED', `was retired at ${key.retiredAt}`);

const refusal = (key: VerificationKey, code: ErrorCode, why: string): Refusal =>
  new Refusal(code, `the key ${quote(key.verificationMethod)} ${why}`);
