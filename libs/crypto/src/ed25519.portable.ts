import { hashes, Point, verify } from '@noble/ed25519';
import { sha512 } from '@noble/hashes/sha2.js';
import { isUnambiguousSignature, type VerifySignature } from './signature.js';

hashes.sha512 = sha512;

/**
 * noble checks the cofactored equation of RFC 8032 §5.1.7 and OpenSSL the cofactorless one. Under a strong key
 * they differ only when R has a small-order part, so refusing those makes both accept the same signatures.
 */
export const verifySignature: VerifySignature = (publicKey, message, signature) => {
  try {
    return (
      isUnambiguousSignature(signature) &&
      verify(signature, message, publicKey, { zip215: false }) &&
      Point.fromBytes(signature.slice(0, 32), false).isTorsionFree()
    );
  } catch {
    return false;
  }
};
