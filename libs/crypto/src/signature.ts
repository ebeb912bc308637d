import { Point } from '@noble/ed25519';

/** Checks an Ed25519 signature. It answers false for malformed input, and never throws. */
export type VerifySignature = (
  publicKey: Uint8Array,
  message: Uint8Array,
  signature: Uint8Array,
) => boolean | Promise<boolean>;

/** Makes an Ed25519 signature. It may call out to a KMS, so the private key need not be in this process. */
export type Sign = (message: Uint8Array) => Uint8Array | Promise<Uint8Array>;

/**
 * Whether these bytes are a canonically encoded point of prime order. Ed25519 implementations disagree about
 * signatures under any other key, and a small-order key accepts signatures that anyone can make.
 */
export function isStrongPublicKey(publicKey: Uint8Array): boolean {
  try {
    const point = Point.fromBytes(Uint8Array.from(publicKey), false);
    return !point.isSmallOrder() && point.isTorsionFree();
  } catch {
    return false;
  }
}

/** Rules out R = the neutral point, which OpenSSL accepts and libsodium refuses. */
export function isUnambiguousSignature(signature: Uint8Array): boolean {
  return (
    signature.length === 64 && !(signature[0] === 1 && signature.subarray(1, 32).every((byte) => byte === 0))
  );
}
