import { cutoffsOf, isScheduled, type Chain, type Cutoff } from '#rules';
import type { ReadModels } from '#storage';
import { readLastStatusFacts, statusFactsFrom, statusScopeOf } from '../read-model/status-facts.js';
import type { Snapshot } from '../snapshot.js';

/** A chain that has missed more status facts than this is looked up afresh. */
const MAX_CATCH_UP = 256;

interface Known {
  size: number;
  cutoffs: Cutoff[];
}

export interface CutoffLookUp {
  cutoffs: Cutoff[];
  /** Call once the reads are known to have been sound. Until then nothing has been learned from them. */
  confirm(): void;
}

/**
 * The cutoffs of the chains that are being reserved under. A chain that was seen before needs only the status facts
 * that have come since, so its cost does not grow with the revocations that are aimed at it.
 */
export class ChainCutoffs {
  private readonly known = new WeakMap<Chain, Known>();

  constructor(private readonly db: ReadModels) {}

  async lookUp({ size, facts }: Snapshot, chains: readonly Chain[]): Promise<CutoffLookUp> {
    const sizes = chains.flatMap((chain) => this.known.get(chain)?.size ?? []);
    const last = await readLastStatusFacts(
      this.db,
      { start: Math.min(size, ...sizes), end: size },
      MAX_CATCH_UP,
    );
    const usable = (chain: Chain) => {
      const known = this.known.get(chain);
      return known && known.size >= last.start && known.size <= size ? known : undefined;
    };
    const recent = statusFactsFrom(last.rows);
    const whole = await facts.statusFacts(chains.filter((chain) => !usable(chain)).map(statusScopeOf));

    const found = chains.map((chain) => {
      const known = usable(chain);
      const added =
        known && last.rows.length === 0 ? [] : cutoffsOf(chain, (known ? recent : whole).cutoffsAt);
      return { chain, cutoffs: decisive([...(known?.cutoffs ?? []), ...added]) };
    });
    return {
      cutoffs: found.flatMap(({ cutoffs }) => cutoffs),
      confirm: () => found.forEach(({ chain, cutoffs }) => this.known.set(chain, { size, cutoffs })),
    };
  }
}

/** The one cutoff that ends a chain soonest: any that applies at once, or else the first that is due. */
function decisive(cutoffs: readonly Cutoff[]): Cutoff[] {
  const dueAt = (cutoff: Cutoff) =>
    isScheduled(cutoff) ? Date.parse(cutoff.effectiveAt) : Number.MIN_SAFE_INTEGER;
  return cutoffs.toSorted((a, b) => dueAt(a) - dueAt(b) || a.index - b.index).slice(0, 1);
}
