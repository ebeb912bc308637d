import type { StatusOptions } from '#api';
import { digestOf } from '#hacp';
import { judgeBy } from '#kinds';
import {
  chainDigestOf,
  decisiveCutoffs,
  isOverlongId,
  LIMITS,
  maySupersede,
  unique,
  type Chain,
  type Cutoff,
  type Judgement,
} from '#rules';
import { statusScopeOf, type ConfirmedView, type Facts, type StatusFacts } from '../../core/index.js';
import { CleanChainCache } from './clean-chain-cache.js';

export interface Question extends StatusOptions {
  id: string;
}

export interface ChainStatus extends Judgement {
  chainDigest: string;
  supersededBy?: string[];
  /** Those that an audit's verdict depends on. */
  cutoffs: Cutoff[];
}

const MAX_SUPERSEDERS = 10;

/** Works out the status of chains. */
export class ChainStatuses {
  private readonly cache = new CleanChainCache();

  /** Each question with its answer, in the order asked. */
  async of<Q extends Question>(view: ConfirmedView, questions: readonly Q[]): Promise<[Q, ChainStatus][]> {
    const { facts, erasures } = view.snapshot;
    const ids = unique(questions.map(({ id }) => id));
    const cached = await this.cache.lookUp(view.snapshot, ids);
    const others = ids.filter((id) => !cached.digests.has(id));
    const chainOf = await facts.chains(others);
    const chains = new Map(others.map((id) => [id, chainOf(id)]));
    const scopes = new Map([...chains].map(([id, chain]) => [id, statusScopeOf(chain)]));
    const { cutoffsAt, supersessionClaims } = await facts.statusFacts([...scopes.values()]);
    const cutoffsOf = await erasures.cutoffsOfChains(chains, cutoffsAt);
    const superseders = await supersedersOf(facts, chains, supersessionClaims);
    await view.assertIntact();
    cached.confirm();

    return questions.map((question) => {
      const { id, at } = question;
      const cleanDigest = cached.digests.get(id);
      if (cleanDigest !== undefined)
        return [question, { status: 'NOT_REVOKED', cutoffs: [], chainDigest: cleanDigest }];

      const [chain, scope] = [chains.get(id) ?? chainOf(id), scopes.get(id)];
      const all = cutoffsOf(id);
      const { status, cutoff } = judgeBy(
        chain,
        all,
        at === undefined ? { now: view.now } : { at: Date.parse(at) },
      );
      const cutoffs = decisiveCutoffs(all);
      const [supersededBy, chainDigest] = [superseders.get(id), chainDigestOf(chain)];
      if (scope && status === 'NOT_REVOKED' && !cutoff && !supersededBy)
        this.cache.add(id, { chain, chainDigest, scope }, view.snapshot);
      return [question, { status, cutoff, cutoffs, supersededBy, chainDigest }];
    });
  }
}

/** By the id asked about: the names of the first Decisions that supersede its chain's. */
async function supersedersOf(
  facts: Facts,
  chains: Map<string, Chain>,
  claimsOn: StatusFacts['supersessionClaims'],
): Promise<Map<string, string[] | undefined>> {
  // One more than is shown, since a Decision may claim to supersede itself.
  const claims = [...chains]
    .map(([id, chain]) => ({ id, chain, indexes: claimsOn(chain).slice(0, MAX_SUPERSEDERS + 1) }))
    .filter(({ indexes }) => indexes.length > 0);
  const claimants = new Map(
    (await facts.linksBy('idx', unique(claims.flatMap(({ indexes }) => indexes)))).map((link) => [
      link.index,
      link,
    ]),
  );
  return new Map(
    claims.map(({ id, chain, indexes }) => {
      const names = indexes
        .flatMap((index) => claimants.get(index) ?? [])
        .filter(
          (later) =>
            later.kind === 'decision' && chain.decisions.some((earlier) => maySupersede(later, earlier)),
        )
        .map((later) => (isOverlongId(later.id) ? digestOf(later.id) : later.id));
      return [id, firstFew(names.slice(0, MAX_SUPERSEDERS))];
    }),
  );
}

/** The first id, and as many more as keep a statement small. A request may ask for a thousand statements. */
function firstFew(ids: string[]): string[] | undefined {
  let bytes = 0;
  const few = ids.filter(
    (id, i) => (bytes += Buffer.byteLength(JSON.stringify(id))) <= LIMITS.idBytes || i === 0,
  );
  return few.length > 0 ? few : undefined;
}
