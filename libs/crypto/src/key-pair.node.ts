import { createPublicKey, generateKeyPairSync, sign, type KeyObject } from 'node:crypto';
import { sodium } from './sodium.node.js';

export interface KeyPair {
  privateKey: KeyObject;
  publicKey: Uint8Array;
  sign: (message: Uint8Array) => Uint8Array;
}

/** Wraps an Ed25519 private key, or a new one. */
export function keyPair(privateKey: KeyObject = generateKeyPairSync('ed25519').privateKey): KeyPair {
  if (privateKey.asymmetricKeyType !== 'ed25519') {
    throw new Error(`the key is ${privateKey.asymmetricKeyType}, not Ed25519`);
  }
  const publicKey = createPublicKey(privateKey).export({ type: 'spki', format: 'der' }).subarray(-32);
  const seed = privateKey.export({ type: 'pkcs8', format: 'der' }).subarray(-32);
  const secretKey = Buffer.concat([seed, publicKey]);
  return {
    privateKey,
    publicKey,
    sign(message) {
      if (!sodium) return sign(null, message, privateKey);
      const signature = Buffer.allocUnsafe(64);
      sodium.crypto_sign_detached(signature, message, secretKey);
      return signature;
    },
  };
}
