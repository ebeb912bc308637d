import { createPublicKey, generateKeyPairSync, sign, type KeyObject } from 'node:crypto';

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
  return { privateKey, publicKey, sign: (message) => sign(null, message, privateKey) };
}
