import { Groups, owners, targetOf, targetsOf, type Chain, type CutoffsAt, type FeedItem } from '#rules';
import { lookupText, OPERATOR, supersessionOf } from './lookup-key.js';
import type { Supersession } from './rows.js';

export interface Marks {
  cutoffsAt: CutoffsAt;
  /** Later Decisions, of a Decision's own principal or organization, that supersede it. */
  supersessionsOf: (chain: Chain) => Supersession[];
}

/** The targets and issuers of every mark that could bear on a chain, as `keyText`. */
export interface MarkScope {
  targets: string[];
  issuers: string[];
}

/** Only a chain's own parties count, so strangers cannot slow its status down. */
export function markScopeOf(chain: Chain): MarkScope {
  const targets = targetsOf(chain);
  const issuers = new Set([OPERATOR]);
  for (const { issuer, subject } of chain.mandates) issuers.add(issuer).add(subject);
  for (const decision of chain.decisions) {
    targets.push(supersessionOf(decision.id));
    for (const owner of owners(decision)) issuers.add(owner);
  }
  return { targets: targets.map(lookupText), issuers: [...issuers].map(lookupText) };
}

/** Sorts out the `fact` column of some rows of marks. */
export function marksFrom(facts: Iterable<string>): Marks {
  const cutoffs = new Groups<string, FeedItem>();
  const supersessions = new Groups<string, Supersession>();
  for (const fact of facts) {
    const mark = JSON.parse(fact) as FeedItem | Supersession;
    if (mark.cause === 'supersession') supersessions.add(mark.superseded, mark);
    else cutoffs.add(targetOf(mark), mark);
  }
  return {
    cutoffsAt: (target) => cutoffs.of(target),
    supersessionsOf: ({ decisions }) =>
      decisions
        .flatMap((decision) =>
          supersessions.of(decision.id).filter(({ principal }) => owners(decision).includes(principal)),
        )
        .sort((a, b) => a.index - b.index),
  };
}
