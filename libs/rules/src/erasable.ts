import { owners } from './authority.js';
import type { DecisionLink, Link } from './chain.js';
import type { Cutoff } from './feed-item.js';
import { unique } from './group.js';
import { applies, decisiveCutoffs, isScheduled, knownFrom } from './status.js';

/** A Mandate that a Decision's owner issued. No valid delegation outlasts it, and a stranger's Mandate gives no authority. */
export const isRootOf = (decision: DecisionLink, link: Link): boolean =>
  link.kind === 'mandate' &&
  link.parentRef === undefined &&
  link.decisionRef === decision.id &&
  owners(decision).includes(link.issuer);

export interface RootMandate {
  notAfter: string;
  recordedAt: string;
  cutoffs: readonly Cutoff[];
}

/**
 * Since when the ledger has known a Decision to be revoked, or to have Mandates that have all ended. Only then can it
 * be erased. Gives `undefined` for one that is live at `now`.
 */
export function endOfDecision(
  cutoffs: readonly Cutoff[],
  roots: readonly RootMandate[],
  now: number,
): number | undefined {
  const revokedAt = (some: readonly Cutoff[]) =>
    some.reduce(
      (first, each) => (applies(each, { now }) ? Math.min(first, knownFrom(each)) : first),
      Infinity,
    );
  const expiredAt = ({ notAfter, recordedAt }: RootMandate) =>
    Date.parse(notAfter) <= now ? Math.max(Date.parse(notAfter), Date.parse(recordedAt)) : Infinity;
  const lastRoot = roots.reduce(
    (last, root) => Math.max(last, Math.min(expiredAt(root), revokedAt(root.cutoffs))),
    roots.length === 0 ? Infinity : -Infinity,
  );
  const end = Math.min(revokedAt(cutoffs), lastRoot);
  return end === Infinity ? undefined : Math.min(end, now);
}

/** Of a chain's cutoffs, earliest first, the few that give the same status as all of them, at any time and by any clock. */
export const cutoffsToKeep = (cutoffs: readonly Cutoff[]): Cutoff[] =>
  unique([...decisiveCutoffs(cutoffs), ...cutoffs.filter((cutoff) => !isScheduled(cutoff)).slice(0, 1)]);
