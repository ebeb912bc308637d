import { digestOf } from '#hacp';
import { fromBase64Url } from '#bytes';
import type { VouchedKey } from '#rules';

/** Crockford's base 32, which has no letters that look alike. */
const ALPHABET = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';

/**
 * What a person copies from a new device to one that admits it. Both work it out from the key, so a service that swaps
 * the key is found out. It has 80 bits, too many for such a service to search for a key with the same code.
 */
export function pairingCodeOf({
  controller,
  publicKeyJwk,
}: Pick<VouchedKey, 'controller' | 'publicKeyJwk'>): string {
  const hash = fromBase64Url(digestOf({ controller, x: publicKeyJwk.x }).slice('sha256:'.length)) ?? [];
  const letters = Array.from(hash.slice(0, 16), (byte) => ALPHABET.charAt(byte % ALPHABET.length));
  return letters.join('').replace(/.{4}(?!$)/g, '$&-');
}

/** The waiting key that has this code, however the person spaced or cased it. */
export function keyWithCode<T extends { key: VouchedKey }>(
  waiting: readonly T[],
  typed: string,
): T | undefined {
  const bare = (code: string) =>
    code.toUpperCase().replace(/[\s-]/g, '').replace(/O/g, '0').replace(/[IL]/g, '1');
  return waiting.find(({ key }) => bare(pairingCodeOf(key)) === bare(typed));
}

/** The id of a key that a browser makes. */
export const deviceKeyId = (person: string, publicKeyJwk: VouchedKey['publicKeyJwk']): string =>
  `${person}#device-${publicKeyJwk.x.slice(0, 12)}`;
