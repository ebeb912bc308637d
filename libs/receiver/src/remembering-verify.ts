import { LRUCache } from 'lru-cache';
import { verifySignature } from '#ed25519';
import type { VerifySignature } from '#signature';

const MAX_BYTES = 16 * 1024 * 1024;

/**
 * A signature checker that remembers good signatures, since every action under a chain brings the same ones again. It
 * compares the key and the whole message, so it answers exactly as a fresh check would. Whether the key still stands is
 * decided elsewhere, for each action.
 */
export function rememberingVerify(): VerifySignature {
  const good = new LRUCache<string, Buffer>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ length }) => length + 256,
  });
  return async (publicKey, message, signature) => {
    const name = `${publicKey.length}:${Buffer.concat([publicKey, signature]).toString('latin1')}`;
    if (good.get(name)?.equals(message)) return true;
    const isGood = await verifySignature(publicKey, message, signature);
    if (isGood) good.set(name, Buffer.from(Uint8Array.from(message).buffer));
    return isGood;
  };
}
