import { readBatches, replayOnto } from '../format/replay.js';
import type { Trees } from '../format/trees.js';
import { writeCoreRows, type CoreRows } from '../read-model/core-tables.js';
import type { Sources } from '../read-model/log-view.js';
import { readProgress, type Progress } from '../read-model/progress.js';
import { BudgetProjection } from './budgets.js';
import { rowsOf } from './rows.js';

/** What some events add to the core projection. */
export interface CoreChange {
  trees: Trees;
  rows: Iterable<CoreRows>;
}

/** The projection that an acknowledgement waits for. It holds all that admission, proofs and status need. */
export class CoreProjection {
  private readonly budgets: BudgetProjection;

  constructor(private readonly sources: Sources) {
    this.budgets = new BudgetProjection(sources);
  }

  progress(): Promise<Progress> {
    return readProgress(this.sources.writable);
  }

  /** Projects up to `size`, which must be the end of a batch. Another replica may have gone further. */
  async projectTo(size: number, onProgress?: (size: number) => void): Promise<Progress> {
    let progress = await this.progress();
    while (progress.trees.log.size < size) {
      const stored = await readBatches(this.sources.events, progress.trees.log.size, size);
      const { trees, events } = replayOnto(progress.trees, stored);
      const rows = rowsOf(events, await this.budgets.rowsOf(events.map(([event]) => event)));
      progress = (await this.project(progress, { trees, rows })) ?? (await this.progress());
      onProgress?.(progress.trees.log.size);
    }
    return progress;
  }

  /** Projects whole batches on top of `from`. Gives `undefined` if the read models are no longer at `from`. */
  async project(from: Progress, { trees, rows }: CoreChange): Promise<Progress | undefined> {
    // A crash in here leaves the read models at `from`, and the next catch-up does this again.
    if (!(await writeCoreRows(this.sources.writable, from, trees, rows))) return undefined;
    // The sequencer's rows are an array, and its writers are about to ask for their proofs.
    if (Array.isArray(rows))
      for (const { entries } of rows as CoreRows[]) this.sources.nodes.remember(entries);
    return { generation: from.generation, trees };
  }
}
