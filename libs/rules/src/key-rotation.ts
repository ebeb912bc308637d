import { z } from 'zod';
import {
  checkProof,
  createProof,
  Id,
  keyFaultAt,
  Proof,
  publicKeyOf,
  quote,
  Refusal,
  sameJson,
  type Signer,
} from '#hacp';
import type { VerifySignature } from '#signature';
import { VouchedKey, type KeyState, type OrdinaryKeyRecord, type PersonalKeyRecord } from './keys.js';
import { voucherPayloadOf, vouchFor } from './voucher.js';

// A party replaces its own key. The ledger's key is another matter, and has entries of its own.

const VOUCHER_PURPOSE = 'hacp-ledger:successor-key';
const REQUEST_PURPOSE = 'hacp-ledger:key-rotation';

export const MAX_OVERLAP_SECONDS = 30 * 86_400;

/** A request to register a key's successor and retire the key. Both keys sign it. */
export const KeyRotation = z.strictObject({
  origin: Id.describe("The ledger's origin, so that the request is void on any other ledger"),
  successor: VouchedKey,
  overlapSeconds: z.int().min(0).max(MAX_OVERLAP_SECONDS).describe('For how long the old key still signs'),
  voucher: Proof.describe("The old key's signature over its successor"),
  personalVoucher: Proof.optional().describe(
    'If the old key is personal: its voucher for a further personal key',
  ),
  proof: Proof.describe("The successor's signature over the other members"),
});
export type KeyRotation = z.infer<typeof KeyRotation>;

/**
 * Signs a rotation with the current key and its successor. It has both kinds of voucher, so the caller need not know whether
 * its key is personal.
 *
 * @example
 * const rotation = await signKeyRotation({ origin, overlapSeconds: 3600 }, current, next);
 */
export async function signKeyRotation(
  terms: Pick<KeyRotation, 'origin' | 'overlapSeconds'>,
  current: Signer,
  next: Signer & VouchedKey,
  at = new Date(),
): Promise<KeyRotation> {
  const successor = voucherPayloadOf(next);
  const request = {
    ...terms,
    successor,
    voucher: await createProof(successor, VOUCHER_PURPOSE, current, at),
    personalVoucher: await vouchFor(successor, current, at),
  };
  return { ...request, proof: await createProof(request, REQUEST_PURPOSE, next, at) };
}

/**
 * Throws unless both keys signed a rotation. Without the successor's signature, a party could claim another's public key as
 * its successor, and so have that key compromised along with its own.
 */
export async function checkRotationSignatures(
  { proof, ...request }: KeyRotation,
  predecessor: KeyState,
  verify: VerifySignature,
): Promise<void> {
  const { successor, voucher } = request;
  await checkSuccessorSignature({ ...successor, voucher }, predecessor, verify);
  if (!(await checkProof(request, proof, REQUEST_PURPOSE, publicKeyOf(successor), verify)))
    throw new Refusal(
      'SIGNATURE_INVALID',
      `${quote(successor.verificationMethod)} did not sign this rotation`,
    );
}

/** The entry that registers a successor. Its powers are copied from the old key, and never taken from the request. */
export function successorOf(
  predecessor: KeyState,
  { successor, voucher, personalVoucher }: KeyRotation,
): { kind: 'key'; record: OrdinaryKeyRecord } | { kind: 'personal-key'; record: PersonalKeyRecord } {
  if (!predecessor.personal)
    return { kind: 'key', record: { ...successor, ...powersOf(predecessor), voucher } };
  if (personalVoucher?.verificationMethod !== predecessor.verificationMethod)
    throw notASuccessor(successor, 'the old key is personal, and the request has no personalVoucher by it');
  return { kind: 'personal-key', record: { ...successor, personal: true, voucher: personalVoucher } };
}

/** For a verifier: throws unless an ordinary key that was logged at the time `now` is the successor that it claims to be. */
export async function checkSuccessor(
  key: OrdinaryKeyRecord & { voucher: Proof },
  predecessor: KeyState | undefined,
  now: number,
  verify: VerifySignature,
): Promise<void> {
  if (!predecessor)
    throw notASuccessor(key, `${quote(key.voucher.verificationMethod)} is not registered before it`);
  const fault = successorFault(key, predecessor, now);
  if (fault) throw fault;
  await checkSuccessorSignature(key, predecessor, verify);
}

/** The part of a successor's check that never changes: the key that its voucher names did sign for it. */
async function checkSuccessorSignature(
  key: VouchedKey & { voucher: Proof },
  predecessor: KeyState,
  verify: VerifySignature,
): Promise<void> {
  if (
    !(await checkProof(voucherPayloadOf(key), key.voucher, VOUCHER_PURPOSE, publicKeyOf(predecessor), verify))
  )
    throw notASuccessor(key, `${quote(predecessor.verificationMethod)} did not sign for it`);
}

/** Why an ordinary key may not succeed another at the time `now`. The server and the verifier both ask. */
export function successorFault(
  key: OrdinaryKeyRecord & { voucher: Proof },
  predecessor: KeyState,
  now: number,
): Refusal | undefined {
  if (predecessor.personal || predecessor.controller !== key.controller)
    return notASuccessor(
      key,
      `${quote(predecessor.verificationMethod)} is no ordinary key of the same party`,
    );
  if (!sameJson(powersOf(key), powersOf(predecessor)))
    return notASuccessor(key, `its powers are not those of ${quote(predecessor.verificationMethod)}`);
  return predecessorFault(predecessor, now);
}

/**
 * Why a key may not rotate. Even a retirement that is still to come rules it out, since a successor would outlive it. So a
 * key has one successor at most.
 */
export function predecessorFault(key: KeyState, now: number): Refusal | undefined {
  const fault = keyFaultAt(key, now);
  if (fault || !key.retiredAt) return fault;
  return new Refusal(
    'KEY_RETIRED',
    `the key ${quote(key.verificationMethod)} retires at ${key.retiredAt}, so it cannot rotate. If its holder did not rotate or retire it, it may be stolen`,
  );
}

/** `activatedAt` is among them, since a successor without it could sign for a time at which the old key could not. */
const powersOf = ({ audiences, attestsFor, activatedAt }: KeyState) => ({
  ...(audiences && { audiences }),
  ...(attestsFor && { attestsFor }),
  ...(activatedAt && { activatedAt }),
});

const notASuccessor = ({ verificationMethod }: VouchedKey, why: string): Refusal =>
  new Refusal('KEY_NEEDS_VOUCHER', `${quote(verificationMethod)} cannot be a key's successor: ${why}`);
