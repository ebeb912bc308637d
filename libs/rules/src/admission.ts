import { hasValidProof, proofOf, quote, Refusal, type HacpRecord } from '#hacp';
import type { VerifySignature } from '#signature';
import { publicKeyOf, type KeyRecord, type KeyState } from './keys.js';

// Admission asks only whether a record is authentic. Whether what it describes was allowed is the audit's question.

/** The identity in whose name a record is made. */
export function signerOf(record: HacpRecord): string {
  switch (record.type) {
    case 'decision':
      return record.principal.id;
    case 'action-envelope':
      return record.agent;
    case 'receipt':
      return record.verifier;
    default:
      return record.issuer;
  }
}

/**
 * A key speaks for its controller. An organization's key also attests its own people's Decisions, but
 * `principal.organization` is only the Decision's claim, so the principal's id must bear it out.
 */
export function speaksFor(key: Pick<KeyRecord, 'controller' | 'attestsFor'>, record: HacpRecord): boolean {
  const signer = signerOf(record);
  if (key.controller === signer) return true;
  if (record.type !== 'decision' || record.principal.organization !== key.controller) return false;
  const prefixes = [`${key.controller}:`, `${key.controller}/`, ...(key.attestsFor ?? [])];
  return prefixes.some((prefix) => signer.startsWith(prefix));
}

/** The part of admission that never changes: the record is signed by a registered key of its signer. */
export async function checkSignature(
  record: HacpRecord,
  key: KeyRecord | undefined,
  verify: VerifySignature,
): Promise<void> {
  const keyId = proofOf(record).verificationMethod;
  if (!key) throw unknownKey(keyId);
  if (!(await hasValidProof(record, publicKeyOf(key), verify))) {
    throw new Refusal(
      'SIGNATURE_INVALID',
      `the signature by ${quote(keyId)} does not match this ${record.type}`,
    );
  }
  if (!speaksFor(key, record)) {
    throw new Refusal(
      'SIGNER_NOT_AUTHORIZED',
      `the key ${quote(keyId)} does not speak for ${quote(signerOf(record))}`,
    );
  }
}

export const unknownKey = (id: string): Refusal =>
  new Refusal('UNKNOWN_KEY', `the key ${quote(id)} is not registered`);

/** The part of admission that depends on the key's history at the record's place in the log. */
export function keyStandingFault(record: HacpRecord, key: KeyState): Refusal | undefined {
  const signedAt = Date.parse(proofOf(record).createdAt);
  const refusal = (code: string, why: string) =>
    new Refusal(code, `the key ${quote(key.verificationMethod)} ${why}`);
  if (key.compromisedSince && record.type !== 'action-envelope' && record.type !== 'receipt') {
    return refusal('KEY_COMPROMISED', `is compromised since ${key.compromisedSince}`);
  }
  if (key.activatedAt && signedAt < Date.parse(key.activatedAt)) {
    return refusal('KEY_NOT_ACTIVE', `was not active until ${key.activatedAt}`);
  }
  if (key.retiredAt && signedAt >= Date.parse(key.retiredAt)) {
    return refusal('KEY_RETIRED', `was retired at ${key.retiredAt}`);
  }
  return undefined;
}
