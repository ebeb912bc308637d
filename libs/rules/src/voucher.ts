import { checkProof, createProof, type Proof, type Signer } from '#hacp';
import type { VerifySignature } from '#signature';
import { KeyRecord } from './keys.js';
import type { z } from 'zod';

const PURPOSE = 'hacp-ledger:personal-key';

/** What a voucher covers: a key's id, whose it is, and the key itself. */
export const VouchedKey = KeyRecord.pick({ verificationMethod: true, controller: true, publicKeyJwk: true });
export type VouchedKey = z.infer<typeof VouchedKey>;

const payloadOf = ({ verificationMethod, controller, publicKeyJwk: { kty, crv, x } }: VouchedKey) => ({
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
  createProof(payloadOf(key), PURPOSE, signer, at);

/** Whether a voucher is signed by this public key. Whether that key is the person's is the caller's question. */
export const isVouchedBy = (
  key: VouchedKey,
  voucher: Proof,
  publicKey: Uint8Array,
  verify: VerifySignature,
): Promise<boolean> => checkProof(payloadOf(key), voucher, PURPOSE, publicKey, verify);
