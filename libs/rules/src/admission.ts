import {
  hasValidProof,
  proofOf,
  publicKeyOf,
  quote,
  Refusal,
  signerOf,
  speaksFor,
  type CanonicalForms,
  type SignedRecord,
} from '#hacp';
import type { VerifySignature } from '#signature';
import type { KeyState } from './keys.js';

// Admission asks only whether a record is authentic. Whether what it describes was allowed is the audit's question.

/** The part of admission that never changes: the record is signed by a registered key of its signer. */
export async function checkSignature(
  record: SignedRecord,
  key: KeyState | undefined,
  verify: VerifySignature,
  forms?: CanonicalForms,
): Promise<void> {
  const keyId = proofOf(record).verificationMethod;
  if (!key) throw unknownKey(keyId);
  if (!(await hasValidProof(record, publicKeyOf(key), verify, forms))) {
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
