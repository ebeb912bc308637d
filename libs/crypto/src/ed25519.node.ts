import { createPublicKey, verify, type KeyObject } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { toBase64Url } from '#bytes';
import { isUnambiguousSignature, type VerifySignature } from './signature.js';

const keyObjects = new LRUCache<string, KeyObject>({
  max: 10_000,
  memoMethod: (x) => createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' }),
});

const isCheckable = (publicKey: Uint8Array, signature: Uint8Array): boolean =>
  publicKey.length === 32 && isUnambiguousSignature(signature);

/** Checks on the calling thread. */
export const verifySignature: VerifySignature = (publicKey, message, signature) =>
  isCheckable(publicKey, signature) &&
  verify(null, message, keyObjects.memo(toBase64Url(publicKey)), signature);

/** Checks on the runtime's thread pool, so that many calls in flight use many cores. */
export const verifySignatureInParallel: VerifySignature = (publicKey, message, signature) =>
  isCheckable(publicKey, signature) &&
  new Promise((resolve) => {
    verify(null, message, keyObjects.memo(toBase64Url(publicKey)), signature, (error, valid) =>
      resolve(!error && valid),
    );
  });
