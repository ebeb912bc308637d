import {
  Groups,
  owners,
  targetOf,
  targetsOf,
  unique,
  type Chain,
  type CutoffsAt,
  type DecisionLink,
  type FeedItem,
} from '#rules';
import { run, selectIn, slices } from '#sql';
import type { ReadModels, ReadModelTables } from '#storage';
import { keyFromText, keyText, lookupText, OPERATOR, supersessionOf } from './lookup-key.js';
import type { IndexRange } from './range.js';

// A status fact is a row that can change a chain's status statement: a feed item, or a claim to supersede a Decision.

export type StatusFactRow = Omit<ReadModelTables['status_facts'], 'seq'>;

export interface StatusFacts {
  cutoffsAt: CutoffsAt;
  /** The indexes of the Decisions in which an owner of a chain's Decision claims to supersede it, in log order. */
  supersessionClaims: (chain: Chain) => number[];
}

/** The targets and issuers of every status fact that could apply to a chain, in the form that `keyText` gives. */
export interface StatusScope {
  targets: string[];
  issuers: string[];
}

/** Only a chain's own parties count, so strangers cannot slow its status down. */
export function statusScopeOf(chain: Chain): StatusScope {
  const targets = targetsOf(chain);
  const issuers = new Set([OPERATOR]);
  for (const { issuer, subject } of chain.mandates) issuers.add(issuer).add(subject);
  for (const decision of chain.decisions) {
    targets.push(supersessionOf(decision.id));
    for (const owner of owners(decision)) issuers.add(owner);
  }
  return { targets: targets.map(lookupText), issuers: [...issuers].map(lookupText) };
}

export function statusFactsFrom(rows: Iterable<StatusFactRow>): StatusFacts {
  const cutoffs = new Groups<string, FeedItem>();
  const claims = new Groups<string, number>();
  for (const { idx, target, issuer, fact } of rows) {
    const item = fact === '' ? undefined : (JSON.parse(fact) as FeedItem);
    if (item) cutoffs.add(targetOf(item), item);
    else claims.add(keyText(target) + keyText(issuer), idx);
  }
  const claimsOn = (decision: DecisionLink) =>
    unique(owners(decision)).flatMap((owner) =>
      claims.of(lookupText(supersessionOf(decision.id)) + lookupText(owner)),
    );
  return {
    cutoffsAt: (target) => cutoffs.of(target),
    supersessionClaims: ({ decisions }) =>
      claims.size === 0 ? [] : decisions.flatMap(claimsOn).sort((a, b) => a - b),
  };
}

/** The status facts in these scopes, among the first `size` entries. A row may come more than once. */
export async function* readStatusFacts(
  db: ReadModels,
  size: number,
  scopes: readonly StatusScope[],
): AsyncGenerator<StatusFactRow[]> {
  // The query looks up every pair of a target and an issuer, so it takes only a few chains at a time.
  for (const some of slices(scopes, 16)) {
    const keysOf = (column: keyof StatusScope) =>
      unique(some.flatMap((scope) => scope[column])).map(keyFromText);
    const issuers = keysOf('issuers');
    const text = (list: string) =>
      `select idx, target, issuer, fact from status_facts where +idx < $1 and issuer in (${issuers.map((_, i) => `$${i + 2}`).join()}) and target in ${list}`;
    yield await selectIn<StatusFactRow>(db, text, keysOf('targets'), [size, ...issuers]);
  }
}

/** The last status facts in a range, `limit` at most. From `start` on, none is left out. */
export async function readLastStatusFacts(
  db: ReadModels,
  { start, end }: IndexRange,
  limit: number,
): Promise<{ start: number; rows: StatusFactRow[] }> {
  if (start >= end) return { start, rows: [] };
  const text = `select idx, target, issuer, fact from status_facts where idx >= $1 and idx < $2 order by idx desc limit ${limit}`;
  const { rows } = await run<StatusFactRow>(db, text, start, end);
  const oldest = rows[limit - 1];
  return { start: oldest ? oldest.idx + 1 : start, rows };
}

/** The index of the last entry before `size` that added a status fact, or -1. */
export async function lastStatusFactBefore(db: ReadModels, size: number): Promise<number> {
  const { rows } = await run<{ idx: number }>(
    db,
    'select idx from status_facts where idx < $1 order by idx desc limit 1',
    size,
  );
  return rows[0]?.idx ?? -1;
}
