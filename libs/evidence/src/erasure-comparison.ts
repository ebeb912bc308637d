import { ErasedChains, mayHaveSelected, type ErasedChain } from '#audit';
import { digestOf } from '#hacp';
import { erasedEntriesOf } from '#kinds';
import { isInPeriod, type Entry } from '#rules';
import type { EntryLine } from './bundle-format.js';
import type { BundleHoldings } from './bundle-holdings.js';
import type { BundleSummary, Uncompared } from './bundle-report.js';
import { IndexSet } from './index-set.js';
import type { Omission } from './omissions.js';

/** Compares a filtered bundle with the erasures of the whole log, which may have come before the bundle or after it. */
export class ErasureComparison {
  /** As the log stood when the bundle was made, and as it stands now. */
  private readonly before = new ErasedChains();
  private readonly now = new ErasedChains();
  private readonly outOfPeriod = new IndexSet();
  /** The erased entries that have the query's `id`, and those that have its `actionDigest`. */
  private readonly having = { id: new Set<number>(), digest: new Set<number>() };

  constructor(
    private readonly filtered: BundleSummary,
    private readonly holdings: BundleHoldings,
  ) {}

  line({ index, leaf, body }: EntryLine): void {
    const { query } = this.filtered;
    // The time that a record claimed is gone with its body.
    if (body || query.clock === 'claimed') return;
    if (!isInPeriod(query, { recorded: Date.parse(leaf.recordedAt), claimed: NaN }))
      this.outOfPeriod.addIfNew(index);
  }

  add({ record, index }: Entry & { kind: 'erasure' }): void {
    const { size, query } = this.filtered;
    if (index < size) this.before.add(record, index);
    this.now.add(record, index);
    const id = query.id === undefined ? undefined : digestOf(query.id);
    for (const erased of erasedEntriesOf(record)) {
      if (erased.id === id) this.having.id.add(erased.index);
      if (erased.digest === query.actionDigest) this.having.digest.add(erased.index);
    }
  }

  /** The erasures that the bundle had to own up to, and did not. */
  omissions(): Omission[] {
    const isLimited = this.filtered.query.parties !== undefined;
    const owed = this.concerned(this.before).flatMap(({ erasures }) => (isLimited ? erasures[0] : erasures));
    return [...new Set(owed)]
      .filter((index) => !this.holdings.holds(index, isLimited ? 'leaf' : 'selected'))
      .map((index) => ({
        index,
        matches: true,
        description: `entry ${index} (an erasure) names records that the query may select`,
      }));
  }

  uncompared(): Uncompared | undefined {
    const concerned = new Set(this.concerned(this.now));
    const found = { mayMatch: 0, others: 0 };
    for (const chain of this.now.all())
      for (const index of chain.indexes)
        if (index < this.filtered.size && !this.outOfPeriod.has(index) && !this.holdings.holds(index, 'body'))
          found[concerned.has(chain) ? 'mayMatch' : 'others']++;
    return found.mayMatch + found.others > 0 ? found : undefined;
  }

  private concerned(chains: ErasedChains): ErasedChain[] {
    const { query } = this.filtered;
    const hasNamedEntries = ({ indexes }: ErasedChain) =>
      indexes.some((index) => !this.outOfPeriod.has(index)) &&
      (query.id === undefined || indexes.some((index) => this.having.id.has(index))) &&
      (query.actionDigest === undefined || indexes.some((index) => this.having.digest.has(index)));
    return chains.all().filter(mayHaveSelected(query)).filter(hasNamedEntries);
  }
}
