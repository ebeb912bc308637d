import { isObject } from './canonical.js';
import { ExtensionRecord, isExtensionType, type SignedRecord } from './extension-records.js';
import { checkAs, Refusal } from './refusal.js';
import { HACP_TYPES, HACP_VERSION, HacpRecord, Proof, PROOF_TYPE } from './schemas.js';

/**
 * Checks that a value has the shape of a signed HACP 0.1 object, and returns it untouched, unknown members
 * included. It checks no signature.
 */
export function parseRecord(value: unknown): HacpRecord {
  if (!isObject(value)) throw new Refusal('MALFORMED_RECORD', 'a record is a JSON object');
  if (!HACP_TYPES.some((type) => type === value.type)) {
    throw new Refusal('TYPE_NOT_SUPPORTED', `type must be one of ${HACP_TYPES.join(', ')}`);
  }
  if (value.hacpVersion !== HACP_VERSION) {
    throw new Refusal('VERSION_NOT_SUPPORTED', `hacpVersion must be "${HACP_VERSION}"`);
  }
  if (value.type === 'decision' && value.state !== 'ATTESTED') {
    throw new Refusal('DECISION_NOT_ATTESTED', 'only a Decision in the state ATTESTED carries a signature');
  }
  checkProofShape(value);
  return checkAs(HacpRecord, value, 'MALFORMED_RECORD');
}

/** Like `parseRecord`, and it also takes a reservation, an outcome or a review. */
export function parseSignedRecord(value: unknown): SignedRecord {
  if (!isObject(value) || !isExtensionType(value.type)) return parseRecord(value);
  if (value.v !== 1) throw new Refusal('VERSION_NOT_SUPPORTED', 'v must be 1');
  checkProofShape(value);
  return checkAs(ExtensionRecord, value, 'MALFORMED_RECORD');
}

function checkProofShape(value: unknown): void {
  const proof = claimedProof(value);
  if (!proof) throw new Refusal('PROOF_MISSING', 'the record has no proof');
  if (proof.type !== PROOF_TYPE)
    throw new Refusal('PROOF_TYPE_NOT_SUPPORTED', `proof.type must be ${PROOF_TYPE}`);
  checkAs(Proof, proof, 'PROOF_MALFORMED');
}

/** The proof of a value that has not been checked yet, if it has one. */
export function claimedProof(value: unknown): Record<string, unknown> | undefined {
  const holder = isObject(value) && value.type === 'decision' ? value.attestation : value;
  return isObject(holder) && isObject(holder.proof) ? holder.proof : undefined;
}
