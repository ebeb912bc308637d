import { Unavailable } from '#api';
import { LedgerError } from '#client';
import { verifySignature } from '#ed25519';
import { keyStandingFault, proofOf, Refusal, type SignedRecord } from '#hacp';
import { checkSignature, contentOf, excessesOf, type KeyState } from '#rules';

/** Refuses a record that is not signed with the key of the call, or that the ledger would not take. */
export async function requireSignedWith(key: KeyState, record: SignedRecord): Promise<void> {
  if (proofOf(record).verificationMethod !== key.verificationMethod)
    throw new Refusal('SIGNER_NOT_AUTHORIZED', `sign the ${record.type} with the key that signs the call`);
  await checkSignature(record, key, verifySignature);
  const fault = keyStandingFault(record, key) ?? excessesOf(contentOf(record))[0]?.refusal;
  if (fault) throw fault;
}

/** Tells a person that trouble with the ledger has not lost what they signed. Any other error is thrown as it is. */
export function storedForLater(error?: Error): never {
  if (error && !(error instanceof LedgerError)) throw error;
  const why = 'what you signed is stored, and will be recorded as soon as the ledger can take it';
  throw new Unavailable('LEDGER_UNREACHABLE', why);
}
