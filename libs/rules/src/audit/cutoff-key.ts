import { targetOf, type Cutoff } from '../feed-item.js';
import type { CutoffsAt } from '../status.js';

// Anyone can log revocations of any Mandate, though only those of a few parties count. A store that files revocations
// by target and issuer never reads the others, however many there are.

/** The key under which to file a cutoff: its target and, for a revocation, its issuer. */
export const cutoffKeyOf = (cutoff: Cutoff): string =>
  keyOf(targetOf(cutoff), cutoff.cause === 'revocation' ? cutoff.issuer : '');

/**
 * Makes the look-up that `judge` and `cutoffsOf` need, from a store that is filed by `cutoffKeyOf`.
 *
 * @example
 * const filed = groupBy(cutoffs, cutoffKeyOf);
 * judge(chain, cutoffsByKey((key) => filed.of(key)), { now: Date.now() });
 */
export const cutoffsByKey =
  (find: (key: string) => readonly Cutoff[]): CutoffsAt =>
  (target, revokers) =>
    revokers ? revokers().flatMap((issuer) => find(keyOf(target, issuer))) : find(keyOf(target, ''));

/** The length marks where the issuer ends, since ids may hold any character. */
const keyOf = (target: string, issuer: string): string => `${issuer.length} ${issuer}${target}`;
