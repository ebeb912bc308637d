import { Injectable } from '@nestjs/common';
import { ErasedChains, type ErasedChain } from '#audit';
import { erasedEntriesOf } from '#kinds';
import { yieldToRequests } from '#scheduling';
import { readModelsReplaced, type Snapshot } from '../../core/index.js';

/** The earliest and the latest time at which the ledger recorded what is erased under a Decision. */
export interface Span {
  from: number;
  to: number;
}

/** What the log's erasure entries say. They never change, so each is read once, by the first export that needs it. */
@Injectable()
export class ErasedChainCache {
  readonly chains = new ErasedChains();
  private readonly spans = new Map<ErasedChain, Span>();
  private last = 0;
  private reading: Promise<unknown> = Promise.resolve();

  /** Afterwards it holds the snapshot's erasures, and perhaps later ones. */
  extendTo(snapshot: Snapshot): Promise<unknown> {
    if (snapshot.erasures.last <= this.last) return Promise.resolve();
    const read = () => this.read(snapshot);
    return (this.reading = this.reading.then(read, read));
  }

  spanOf(chain: ErasedChain): Span {
    return this.spans.get(chain) ?? { from: -Infinity, to: Infinity };
  }

  private async read(snapshot: Snapshot): Promise<void> {
    for (const at of await snapshot.erasures.indexes(this.last + 1)) {
      const record = await snapshot.erasure(at);
      const named = erasedEntriesOf(record).map(({ index }) => index);
      const times = new Map((await snapshot.facts.entries(named)).map((row) => [row.idx, row.recorded_at]));
      // Otherwise a rebuild is under way, and what is kept for good could lack an erasure.
      if (times.size < named.length) throw readModelsReplaced();
      this.chains.add(record, at);
      for (const { index, entries } of record.decisions) {
        const chain = this.chains.get(index) as ErasedChain;
        const own = entries.flatMap((entry) => times.get(entry.index) ?? []);
        const { from = Infinity, to = -Infinity } = this.spans.get(chain) ?? {};
        this.spans.set(chain, { from: Math.min(from, ...own), to: Math.max(to, ...own) });
      }
      this.last = at;
      await yieldToRequests();
    }
    if (this.last < snapshot.erasures.last) throw readModelsReplaced();
  }
}
