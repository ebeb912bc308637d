import type { Decision } from './schemas.js';
import type { KeyContext } from './signature-check.js';

export interface TrustedPrincipals {
  /** Ids. One that ends in `*` stands for every id that starts with the rest. */
  principals: readonly string[];
}

/**
 * Whether a Decision with a good attestation is a trusted party's: its principal's id is listed, or a listed
 * organization's key attested it. `principal.organization` plays no part, since anyone can write any name there.
 */
export async function isTrusted(
  { principal, attestation }: Decision,
  { principals }: TrustedPrincipals,
  { resolveKeyRecord }: KeyContext,
): Promise<boolean> {
  const isListed = (id: string) =>
    principals.some((entry) => (entry.endsWith('*') ? id.startsWith(entry.slice(0, -1)) : id === entry));
  if (isListed(principal.id)) return true;
  const attester = await resolveKeyRecord(attestation.proof.verificationMethod);
  return !!attester && isListed(attester.controller);
}
