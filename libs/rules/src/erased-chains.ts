import { digestOf } from '#hacp';
import type { Chain } from './chain.js';
import { ErasableKind, type Erasure } from './kinds/erasure.js';
import type { Filters } from './selection.js';

/** What the erasure entries say of one Decision and all that was under it. Ids and parties are given by their digests. */
export interface ErasedChain {
  /** The erasure entries that name it, in log order. The first one closed it. */
  erasures: [number, ...number[]];
  /** The erased entries, by log index and by kind. */
  indexes: number[];
  counts: Partial<Record<ErasableKind, number>>;
  violations: number;
  /** The Decision's id, and those of its erased Mandates. */
  decisionId: string;
  mandateIds: Set<string>;
  owners: Set<string>;
  /** The other parties. Absent if they were too many to list, and may be anyone. */
  parties?: Set<string>;
}

/** Adds up erasure entries by Decision, since one Decision may take many. Give it them in log order. */
export class ErasedChains {
  private readonly byDecision = new Map<number, ErasedChain>();
  private readonly byId = new Map<string, ErasedChain>();

  add({ decisions }: Erasure, at: number): void {
    for (const { index, id, violations, owners, parties, entries } of decisions) {
      const chain = this.byDecision.get(index) ?? emptyChain(id, at);
      this.byDecision.set(index, chain);
      if (!this.byId.has(id)) this.byId.set(id, chain);
      if (chain.erasures.at(-1) !== at) chain.erasures.push(at);
      chain.violations += violations;
      for (const owner of owners) chain.owners.add(owner);
      if (!parties) chain.parties = undefined;
      for (const party of parties ?? []) chain.parties?.add(party);
      for (const entry of entries) {
        chain.indexes.push(entry.index);
        chain.counts[entry.kind] = (chain.counts[entry.kind] ?? 0) + 1;
        if (entry.kind !== 'mandate') continue;
        chain.mandateIds.add(entry.id);
        this.byId.set(entry.id, chain);
      }
    }
  }

  get isEmpty(): boolean {
    return this.byDecision.size === 0;
  }

  all(): ErasedChain[] {
    return [...this.byDecision.values()];
  }

  /** By the log index of the Decision, or by the digest of its id or of an erased Mandate's. */
  get(key: number | string): ErasedChain | undefined {
    return typeof key === 'number' ? this.byDecision.get(key) : this.byId.get(key);
  }

  closerOf(chain: Chain): number | undefined {
    return closerOf(chain, (id) => this.byId.get(digestOf(id))?.erasures[0]);
  }
}

/** The ids by which a chain may be closed: its Decisions', and those of the links that it lacks. */
export const closableIn = ({ decisions, missing }: Chain): string[] => [
  ...decisions.map(({ id }) => id),
  ...missing,
];

/** The first erasure entry that closed a chain, given the one that closed each Decision or erased Mandate. */
export function closerOf(chain: Chain, closerOfId: (id: string) => number | undefined): number | undefined {
  const closers = closableIn(chain).flatMap((id) => closerOfId(id) ?? []);
  return closers.length > 0 ? Math.min(...closers) : undefined;
}

const emptyChain = (decisionId: string, closer: number): ErasedChain => ({
  erasures: [closer],
  indexes: [],
  counts: {},
  violations: 0,
  decisionId,
  mandateIds: new Set(),
  owners: new Set(),
  parties: new Set(),
});

export const isErasableKind = (kind: string): kind is ErasableKind => ErasableKind.safeParse(kind).success;

/**
 * Gives a test of whether a query, by a reader that is limited to `parties`, may have selected something that is erased
 * under a Decision. It errs only towards yes. The filters on times and on one record's id or digest are left to the caller.
 */
export function mayHaveSelected(
  query: Filters & { parties?: readonly string[] },
): (chain: ErasedChain) => boolean {
  const { kind, principal, decision, parties } = query;
  const digestsOf = (...names: (string | undefined)[]) =>
    names.flatMap((name) => (name === undefined ? [] : digestOf(name)));
  const [principals, decisions] = [digestsOf(principal), digestsOf(decision)];
  const named = digestsOf(query.party, query.agent, query.receiver);
  const links = digestsOf(query.mandate, query.under);
  const readers = parties?.map((party) => digestOf(party));

  return (chain) => {
    const isParty = (digest: string) => chain.owners.has(digest) || (chain.parties?.has(digest) ?? true);
    const isLink = (digest: string) => digest === chain.decisionId || chain.mandateIds.has(digest);
    // Until the Decision itself is gone, the envelope or Mandate by which an erased Receipt matched may not be listed yet.
    const isFinished = chain.counts.decision !== undefined;
    return (
      (kind === undefined || (isErasableKind(kind) && chain.counts[kind] !== undefined)) &&
      (readers?.some(isParty) ?? true) &&
      principals.every((digest) => chain.owners.has(digest)) &&
      decisions.every(isLink) &&
      (!isFinished || (named.every(isParty) && links.every(isLink)))
    );
  };
}
