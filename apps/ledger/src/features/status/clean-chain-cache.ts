import { LRUCache } from 'lru-cache';
import { linksOf, type Chain } from '#rules';
import { KEY_BYTES, type IndexedLink, type Snapshot, type StatusScope } from '../../core/index.js';

const MAX_BYTES = 64 * 1024 * 1024;

interface CleanChain {
  chainDigest: string;
  /** Its `StatusScope`, each list joined into one string, which takes far less memory. */
  targets: string;
  issuers: string;
  /** The index of its latest link. */
  wholeAt: number;
  /** It is known to be clean in the first this many entries. */
  cleanAt: number;
  /** The last erasure of the log that it was read from. A later one may have taken it. */
  erasure: number;
}

export interface CacheLookUp {
  /** The chain digests of the ids that are still clean. */
  digests: Map<string, string>;
  /** Call once the reads are known to have been sound. Until then the cache has learned nothing from them. */
  confirm(): void;
}

/**
 * Complete chains that nothing revokes or supersedes. A recorded chain never changes, so only a later status fact or erasure can
 * change its status. While the log has gained none, an answer needs no query.
 */
export class CleanChainCache {
  private readonly chains = new LRUCache<string, CleanChain>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ targets, issuers }, id) => 400 + 2 * id.length + targets.length + issuers.length,
  });
  /** The last status fact in the log at some size. */
  private lastFact = { size: 0, index: -1 };

  add(
    id: string,
    { chain, chainDigest, scope }: { chain: Chain<IndexedLink>; chainDigest: string; scope: StatusScope },
    { size, erasures }: Snapshot,
  ): void {
    const wholeAt = Math.max(...linksOf(chain).map(({ index }) => index));
    this.chains.set(id, {
      chainDigest,
      targets: scope.targets.join(''),
      issuers: scope.issuers.join(''),
      wholeAt,
      cleanAt: size,
      erasure: erasures.last,
    });
  }

  async lookUp({ facts, size, erasures }: Snapshot, ids: readonly string[]): Promise<CacheLookUp> {
    const digests = new Map<string, string>();
    const older: [string, CleanChain][] = [];
    for (const id of ids) {
      const chain = this.chains.get(id);
      if (!chain || chain.wholeAt >= size || chain.erasure !== erasures.last) continue;
      if (chain.cleanAt >= size) digests.set(id, chain.chainDigest);
      else older.push([id, chain]);
    }
    if (older.length === 0) return { digests, confirm: () => undefined };

    const lastFact =
      this.lastFact.size === size ? this.lastFact : { size, index: await facts.lastStatusFact() };
    const inDoubt = older.filter(([, { cleanAt }]) => cleanAt <= lastFact.index);
    const scopes = new Map(
      inDoubt.map(([id, { targets, issuers }]) => [id, { targets: split(targets), issuers: split(issuers) }]),
    );
    const affected = await facts.affectedTargets([...scopes.values()]);
    for (const [id, { chainDigest }] of older) {
      if (scopes.get(id)?.targets.some((target) => affected.has(target))) this.chains.delete(id);
      else digests.set(id, chainDigest);
    }
    return {
      digests,
      confirm: () => {
        this.lastFact = lastFact;
        for (const [id, chain] of older) if (digests.has(id)) chain.cleanAt = Math.max(chain.cleanAt, size);
      },
    };
  }
}

const split = (keys: string): string[] =>
  Array.from({ length: keys.length / KEY_BYTES }, (_, i) => keys.slice(i * KEY_BYTES, (i + 1) * KEY_BYTES));
