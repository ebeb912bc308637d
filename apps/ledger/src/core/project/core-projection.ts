import { isErased } from '../format/erased.js';
import { readBatches, replayOnto, type SignedSize, type StoredBatches } from '../format/replay.js';
import type { Trees } from '../format/trees.js';
import { writeCoreRows, type CoreRows } from '../read-model/core-tables.js';
import { checkExcuses } from '../read-model/erased-rows.js';
import { noteErasure, type Sources } from '../read-model/log-view.js';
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

  constructor(
    private readonly sources: Sources,
    private readonly signedSize?: SignedSize,
  ) {
    this.budgets = new BudgetProjection(sources);
  }

  async progress(): Promise<Progress> {
    const progress = await readProgress(this.sources.writable);
    noteErasure(this.sources, progress.trees.erasure);
    return progress;
  }

  /** Projects up to `size` at least, which must be the end of a batch. Another replica may have gone further. */
  async projectTo(size: number, onProgress?: (size: number) => void): Promise<Progress> {
    let progress = await this.progress();
    for (let end = size; progress.trees.log.size < end; onProgress?.(progress.trees.log.size)) {
      const stored = await readBatches(this.sources.events, progress.trees.log.size, end, this.signedSize);
      // Until the erasure is projected, nothing stands in for the status of a link that has no body.
      end = Math.max(end, stored.lastErasure + 1);
      progress = (await this.projectStored(progress, stored)) ?? (await this.progress());
    }
    return progress;
  }

  private async projectStored(from: Progress, stored: StoredBatches): Promise<Progress | undefined> {
    const { trees, events: placed } = replayOnto(from.trees, stored);
    const events = placed.map(([event]) => event);
    const erasures = events.flatMap((event) =>
      !isErased(event) && event.entry.kind === 'erasure' ? event.entry : [],
    );
    await checkExcuses(this.sources.writable, { start: from.trees.log.size, end: trees.log.size }, erasures);
    const budgetRows = await this.budgets.rowsOf(events).catch(async (error: unknown) => {
      // Another replica may have gone past an erasure meanwhile, and removed what these events were counted from.
      if ((await this.progress()).trees.erasure <= from.trees.erasure) throw error;
    });
    return budgetRows ? this.project(from, { trees, rows: rowsOf(placed, budgetRows) }) : undefined;
  }

  /** Projects whole batches on top of `from`. Gives `undefined` if the read models are no longer at `from`. */
  async project(from: Progress, { trees, rows }: CoreChange): Promise<Progress | undefined> {
    // A crash in here leaves the read models at `from`, and the next catch-up does this again.
    if (!(await writeCoreRows(this.sources.writable, from, trees, rows))) return undefined;
    noteErasure(this.sources, trees.erasure);
    // The sequencer's rows are an array, and its writers are about to ask for their proofs.
    if (Array.isArray(rows))
      for (const { entries } of rows as CoreRows[]) this.sources.nodes.remember(entries);
    return { generation: from.generation, trees };
  }
}
