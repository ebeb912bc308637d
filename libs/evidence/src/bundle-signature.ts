import { fromBase64Url, utf8 } from '#bytes';
import { proofOf, publicKeyOf, speaksFor, type HacpRecord } from '#hacp';
import { checkSignature, type KeyRecord } from '#rules';
import type { VerifySignature } from '#signature';

/**
 * `checkSignature`, for a well-formed record whose signing input is already known. A good record passes without being
 * canonicalised again. Any other goes to `checkSignature`, which names its fault.
 */
export function checkSignatureOver(
  signingInput: string | undefined,
  record: HacpRecord,
  key: KeyRecord | undefined,
  verify: VerifySignature,
): Promise<void> | undefined {
  const conclude = (isGood: boolean) => (isGood ? undefined : checkSignature(record, key, verify));
  const signature = fromBase64Url(proofOf(record).proofValue);
  if (signingInput === undefined || !signature || !key || !speaksFor(key, record)) return conclude(false);
  const answer = verify(publicKeyOf(key), utf8(signingInput), signature);
  return typeof answer === 'boolean' ? conclude(answer) : Promise.resolve(answer).then(conclude);
}
