import { z } from 'zod';
import { isInForce, isScheduled } from '#hacp';
import { revokersOf } from './authority.js';
import { isWhole, linksOf, type Chain, type Link } from './chain.js';
import { target, type Cutoff } from './feed-item.js';
import { unique } from './group.js';

export const Status = z.enum(['NOT_REVOKED', 'REVOKED', 'UNKNOWN']);
export type Status = z.infer<typeof Status>;

/** The present, by some clock, or a moment in history. Both are milliseconds since 1970. */
export type Moment = { now: number } | { at: number };

export interface Judgement {
  status: Status;
  /** The earliest cutoff that applies or, if none does yet, the next one due. */
  cutoff?: Cutoff;
}

/**
 * Gives the cutoffs that are aimed at a target. If the target is a Decision or Mandate, `revokers` lists the parties who
 * may revoke it. A store may ignore that, or use it to leave out everyone else's revocations unread.
 */
export type CutoffsAt = (target: string, revokers?: () => string[]) => readonly Cutoff[];

/**
 * The one rule for what is revoked when. The server, the mirror and the offline verifier all call it.
 *
 * @example
 * judge(walkChain(id, find), (target) => cutoffs.of(target), { now: Date.now() }).status;
 */
export function judge(chain: Chain, cutoffsAt: CutoffsAt, moment: Moment): Judgement {
  return judgeBy(chain, cutoffsOf(chain, cutoffsAt), moment);
}

/** `judge`, for a chain whose cutoffs are known already, earliest first. */
export function judgeBy(chain: Chain, cutoffs: readonly Cutoff[], moment: Moment): Judgement {
  const inForce = cutoffs.find((cutoff) => applies(cutoff, moment));
  if (inForce) return { status: 'REVOKED', cutoff: inForce };
  return { status: isWhole(chain) ? 'NOT_REVOKED' : 'UNKNOWN', cutoff: cutoffs[0] };
}

/** The cutoffs that bind a chain, earliest first. A revocation binds only if its issuer had the authority. */
export function cutoffsOf(chain: Chain, cutoffsAt: CutoffsAt): Cutoff[] {
  return earliestFirst(
    [...objectsByTarget(chain)]
      .flatMap(([aimedAt, id]) =>
        id === undefined ? cutoffsAt(aimedAt) : cutoffsAt(aimedAt, () => unique(revokersOf(id, chain))),
      )
      .filter(
        (cutoff) =>
          cutoff.cause !== 'revocation' || revokersOf(cutoff.objectRef, chain).includes(cutoff.issuer),
      ),
  );
}

export const earliestFirst = (cutoffs: Cutoff[]): Cutoff[] =>
  cutoffs.sort((a, b) => inForceFrom(a) - inForceFrom(b) || a.index - b.index);

/** The objects, keys and parties whose revocation or compromise would end this chain. */
export function targetsOf(chain: Chain): string[] {
  return [...objectsByTarget(chain).keys()];
}

/** A chain's targets, each with the id of the Decision or Mandate that it stands for. A key or a party has none. */
function objectsByTarget(chain: Chain): Map<string, string | undefined> {
  const targets = new Map<string, string | undefined>();
  for (const link of linksOf(chain)) {
    targets.set(target('revocation', link.id), link.id);
    for (const each of signerTargetsOf(link)) targets.set(each, undefined);
  }
  return targets;
}

/** The key and the parties whose compromise or revocation would end a Decision or Mandate. */
export const signerTargetsOf = (link: Link): string[] => [
  target('key-compromise', link.key),
  ...(link.kind === 'decision' ? [link.principal] : [link.issuer, link.subject]).map((party) =>
    target('party-revocation', party),
  ),
];

/** A cutoff that is not scheduled applies to the present at once, whatever any clock says. */
export function applies(cutoff: Cutoff, moment: Moment): boolean {
  return 'at' in moment ? inForceFrom(cutoff) <= moment.at : isInForce(cutoff, moment.now);
}

export { isScheduled };

/** An issuer whose clock runs ahead does not postpone its own revocation past the moment that it was recorded. */
export function inForceFrom(cutoff: Cutoff): number {
  const effective = Date.parse(cutoff.effectiveAt);
  return isScheduled(cutoff) ? effective : Math.min(effective, Date.parse(cutoff.recordedAt));
}

/** From when a receiver could have known of a cutoff: it had to be both in force and recorded. */
export const knownFrom = (cutoff: Cutoff): number =>
  Math.max(inForceFrom(cutoff), Date.parse(cutoff.recordedAt));

/**
 * Of a chain's cutoffs, earliest first, those that an audit's verdict depends on: the first in force, and the first
 * that could be known. They differ when a later revocation is backdated.
 */
export function decisiveCutoffs(cutoffs: readonly Cutoff[]): Cutoff[] {
  const [first] = cutoffs;
  if (!first) return [];
  const firstKnown = cutoffs.reduce((a, b) => (knownFrom(b) < knownFrom(a) ? b : a));
  return firstKnown === first ? [first] : [first, firstKnown];
}
