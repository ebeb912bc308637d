import {
  checkProof,
  createProof,
  keyFaultAt,
  publicKeyOf,
  quote,
  Refusal,
  type Proof,
  type Signer,
} from '#hacp';
import type { VerifySignature } from '#signature';
import type { KeyState, PersonalKeyRecord, VouchedKey } from './keys.js';

const PURPOSE = 'hacp-ledger:personal-key';

export const voucherPayloadOf = ({
  verificationMethod,
  controller,
  publicKeyJwk: { kty, crv, x },
}: VouchedKey) => ({
  verificationMethod,
  controller,
  publicKeyJwk: { kty, crv, x },
});

/**
 * A voucher: a signature by one of a person's keys that says that a further key is theirs too.
 *
 * @example
 * await ledger.registerPersonalKey({ ...laptopKey, voucher: await vouchFor(laptopKey, phoneSigner) });
 */
export const vouchFor = (key: VouchedKey, signer: Signer, at = new Date()): Promise<Proof> =>
  createProof(voucherPayloadOf(key), PURPOSE, signer, at);

/** Whether a voucher is signed by this public key. Whether that key is the person's is the caller's question. */
export const isVouchedBy = (
  key: VouchedKey,
  voucher: Proof,
  publicKey: Uint8Array,
  verify: VerifySignature,
): Promise<boolean> => checkProof(voucherPayloadOf(key), voucher, PURPOSE, publicKey, verify);

/** The part of a voucher's check that never changes: it is signed by the registered key that it names. */
export async function checkVoucherSignature(
  key: PersonalKeyRecord,
  voucherKey: KeyState | undefined,
  verify: VerifySignature,
): Promise<void> {
  const { voucher } = key;
  if (!voucher || (voucherKey && (await isVouchedBy(key, voucher, publicKeyOf(voucherKey), verify)))) return;
  const why = voucherKey ? 'did not sign it for this key' : 'is not registered';
  throw needsVoucher(key, `the voucher's key ${quote(voucher.verificationMethod)} ${why}`);
}

/** What the entries before a personal key say of its holder. */
export interface EarlierKeys {
  /** Whether the person ever had a key of either kind, even one that has ended. */
  hadKey: boolean;
  /** The key that the voucher names, as it stood. */
  voucherKey?: KeyState;
}

/** Why a personal key may not be added to its holder's keys at the time `now`. The server and the verifier both ask. */
export function voucherFault(
  key: PersonalKeyRecord,
  { hadKey, voucherKey }: EarlierKeys,
  now: number,
): Refusal | undefined {
  const { voucher, recovery, controller } = key;
  if (!voucher)
    return hadKey && !recovery ? needsVoucher(key, `${quote(controller)} has had a key before`) : undefined;
  if (voucherKey?.controller !== controller)
    return needsVoucher(key, `the voucher's key ${quote(voucher.verificationMethod)} is not theirs`);
  // Whoever holds a retired key can backdate a voucher, so the key must also stand now.
  const fault = keyFaultAt(voucherKey, now) ?? keyFaultAt(voucherKey, Date.parse(voucher.createdAt));
  return fault && needsVoucher(key, fault.message);
}

const needsVoucher = ({ verificationMethod }: VouchedKey, why: string): Refusal =>
  new Refusal(
    'KEY_NEEDS_VOUCHER',
    `${quote(verificationMethod)} needs a voucher by one of the person's keys, or an admin's recovery: ${why}`,
  );
