import type { ActionEnvelope, Mandate } from '#hacp';
import { unique } from '../group.js';
import type { KeyRecord } from '../keys.js';
import { listed } from './finding.js';
import type { Action, AuditFacts } from './record.js';

// A Receipt names no audience. All that an audit knows of a receiver's audiences is what is registered with its keys.

export const isUnderAudience = (target: string, audience: string): boolean =>
  target === audience || (target.startsWith(audience) && /[/?#]/.test(target.charAt(audience.length)));

/** `AuditFacts.audiencesOf`, given a receiver's keys in log order. */
export const audiencesAmong = (
  keys: readonly (KeyRecord & { index: number })[],
  by?: { index: number; time: number },
): string[] =>
  unique(
    keys
      .filter(
        ({ index, activatedAt }) => !by || (index < by.index && !(Date.parse(activatedAt ?? '') > by.time)),
      )
      .flatMap(({ audiences = [] }) => audiences),
  );

/** Whether a verifier is one of a Mandate's audience, going by the keys up to a log index. */
export function isInAudience(verifier: string, leaf: Mandate, facts: AuditFacts, upTo = Infinity): boolean {
  const own = new Set([verifier, ...facts.audiencesOf(verifier, { index: upTo + 1, time: Infinity })]);
  return leaf.audience.some((each) => own.has(each));
}

/** The first log index, from `start` on, at which `isInAudience` holds, or else Infinity. */
export function inAudienceFrom(verifier: string, leaf: Mandate, facts: AuditFacts, start: number): number {
  if (isInAudience(verifier, leaf, facts, start)) return start;
  if (!isInAudience(verifier, leaf, facts)) return Infinity;
  let [before, from] = [start, Number.MAX_SAFE_INTEGER];
  while (from - before > 1) {
    const middle = before + Math.floor((from - before) / 2);
    if (isInAudience(verifier, leaf, facts, middle)) from = middle;
    else before = middle;
  }
  return from;
}

/** Why a Mandate was not, or may not have been, meant for the receiver that allowed an action under it. */
export function audienceFault(
  action: Action,
  leaf: Mandate,
  facts: AuditFacts,
): [code: 'ALLOW_OUT_OF_SCOPE' | 'NOT_CHECKABLE', why: string] | undefined {
  const { envelope, receipt } = action;
  const named = new Set(leaf.audience);
  const excludes = (audiences: string[]) =>
    audiences.length > 0 && !audiences.some((each) => named.has(each));
  const all = facts.audiencesOf(receipt.verifier);
  const meant = `which is meant for ${listed(leaf.audience)}`;
  if (excludes(all))
    return ['ALLOW_OUT_OF_SCOPE', `${meant}, while the receiver is ${listed(all)} (AUDIENCE_MISMATCH)`];
  // The operator may have forgotten an audience, or may be excusing the action afterwards.
  if (excludes(facts.audiencesOf(receipt.verifier, action)))
    return ['NOT_CHECKABLE', `${meant}, and the receiver was registered for that only afterwards`];
  if (
    all.length === 0 &&
    envelope &&
    !leaf.audience.some((each) => isUnderAudience(envelope.action.target, each))
  )
    return [
      'NOT_CHECKABLE',
      "whose audience cannot be checked: the receiver's key names none, and the action's target lies elsewhere",
    ];
  return undefined;
}

/** Whether a verifier may be the one to whom an envelope was sent. Anyone can sign a DENY for any envelope. */
export function mayHaveReceived(verifier: string, envelope: ActionEnvelope, facts: AuditFacts): boolean {
  const { agent, action, mandateRef } = envelope;
  const leaf = facts.chain(mandateRef).mandates.at(-1)?.entry;
  const named = leaf?.kind === 'mandate' ? leaf.record.audience : [];
  const own = facts.audiencesOf(verifier);
  if (own.length > 0)
    return (
      named.length === 0 || own.some((each) => named.includes(each) || isUnderAudience(action.target, each))
    );
  return (
    verifier !== agent &&
    !named.some((each) => facts.hasReceiver?.(each) && isUnderAudience(action.target, each))
  );
}
