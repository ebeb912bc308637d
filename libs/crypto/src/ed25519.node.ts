import { createPublicKey, verify, type KeyObject } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { toBase64Url } from '#bytes';
import { isUnambiguousSignature, type VerifySignature } from './signature.js';
import { sodium } from './sodium.node.js';

const keyObjects = new LRUCache<string, KeyObject>({
  max: 10_000,
  memoMethod: (x) => createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' }),
});

/** Checks with libsodium where it loads, and with `node:crypto` elsewhere. */
export const verifySignature: VerifySignature = (publicKey, message, signature) =>
  publicKey.length === 32 &&
  isUnambiguousSignature(signature) &&
  (sodium
    ? sodium.crypto_sign_verify_detached(signature, message, publicKey)
    : verify(null, message, keyObjects.memo(toBase64Url(publicKey)), signature));
