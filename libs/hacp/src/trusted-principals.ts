import type { Decision } from './schemas.js';
import type { KeyContext } from './signature-check.js';

export interface TrustedPrincipals {
  /** Ids. One that ends in `*` stands for every id that starts with the rest. */
  principals: readonly string[];
}

/** Whether an id is in the list, itself or by an entry that ends in `*`. */
export const isListedPrincipal = (id: string, { principals }: TrustedPrincipals): boolean =>
  principals.some((entry) => (entry.endsWith('*') ? id.startsWith(entry.slice(0, -1)) : id === entry));

/**
 * Whether a Decision with a good attestation is a trusted party's: its principal's id is listed, or a listed
 * organization's key attested it. `principal.organization` plays no part, since anyone can write any name there.
 */
export async function isTrusted(
  { principal, attestation }: Decision,
  trust: TrustedPrincipals,
  { resolveKeyRecord }: KeyContext,
): Promise<boolean> {
  if (isListedPrincipal(principal.id, trust)) return true;
  const attester = await resolveKeyRecord(attestation.proof.verificationMethod);
  return !!attester && isListedPrincipal(attester.controller, trust);
}
