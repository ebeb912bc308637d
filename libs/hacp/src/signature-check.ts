import type { VerifySignature } from '#signature';
import type { SignedRecord } from './extension-records.js';
import { keyUseFault, type KeyUse } from './key-validity.js';
import { publicKeyOf, speaksFor, type VerificationKey } from './key.js';
import { claimedProof } from './parse-record.js';
import { hasValidProof, PURPOSES } from './proof.js';
import { Proof } from './schemas.js';

/** A look-up. It gives nothing for an id that it does not know, and throws only if it cannot tell. */
export type Resolve<T> = (id: string) => T | undefined | null | Promise<T | undefined | null>;

export interface KeyContext {
  resolveKeyRecord: Resolve<VerificationKey>;
  verify: VerifySignature;
}

export type SignatureCheck = 'good' | 'unknown key' | 'bad signature' | 'wrong signer';

/** Whether a record can be relied on as its signer's: the signature holds, and the key is theirs and was allowed to make it. */
export async function checkSignedBy(
  record: SignedRecord,
  { resolveKeyRecord, verify }: KeyContext,
  { asOrganization, ...arrival }: Pick<KeyUse, 'receivedAt' | 'skewMs'> & { asOrganization?: boolean } = {},
): Promise<SignatureCheck> {
  const { data: proof } = Proof.safeParse(claimedProof(record));
  if (!proof) return 'bad signature';
  const key = await resolveKeyRecord(proof.verificationMethod);
  if (!key) return 'unknown key';
  if (!(await hasValidProof(record, publicKeyOf(key), verify))) return 'bad signature';
  const signedAt = Date.parse(proof.createdAt);
  const fault = keyUseFault(key, { to: 'rely', purpose: PURPOSES[record.type], signedAt, ...arrival });
  return speaksFor(key, record) && !fault && !(asOrganization && key.personal) ? 'good' : 'wrong signer';
}
