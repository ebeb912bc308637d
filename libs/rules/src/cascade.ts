import { groupBy } from './group.js';
import type { KeyState } from './keys.js';

/** What the compromise of one key does to the others. */
export interface Cascade {
  /** The same key under its other ids. */
  aliases: KeyState[];
  /** The keys that it vouched for, and those that they vouched for in turn, under all their ids. */
  descendants: KeyState[];
  /** The keys that are spared although the key that vouched for them is compromised. */
  spared: KeyState[];
}

const materialOf = ({ publicKeyJwk }: KeyState): string => publicKeyJwk.x;

/**
 * Works out which of `keys` are compromised with `stolen`. A thief can vouch at any date, so dates play no part. To spare
 * a key under one id spares it under all, with whatever it vouched for.
 */
export function cascadeOf(
  stolen: KeyState,
  keys: readonly KeyState[],
  spare: readonly string[] = [],
): Cascade {
  const idsOf = groupBy(keys, materialOf);
  const vouchedForBy = groupBy(keys, ({ vouchedBy }) => vouchedBy);
  const named = new Set(spare);
  const safe = new Set(
    keys.filter(({ verificationMethod }) => named.has(verificationMethod)).map(materialOf),
  );
  const own = idsOf.of(materialOf(stolen));
  const [compromised, spared] = [new Set(own), new Set<KeyState>()];
  // A set's iterator also visits what is added on the way.
  for (const { verificationMethod } of compromised) {
    for (const child of vouchedForBy.of(verificationMethod)) {
      if (safe.has(materialOf(child))) spared.add(child);
      else for (const key of idsOf.of(materialOf(child))) compromised.add(key);
    }
  }
  return {
    aliases: own.filter(({ verificationMethod }) => verificationMethod !== stolen.verificationMethod),
    descendants: [...compromised].slice(own.length),
    spared: [...spared],
  };
}
