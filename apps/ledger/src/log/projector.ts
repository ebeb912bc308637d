import { insertAll, run, type ReadModelTables, type Stores } from '#storage';
import { Frontier } from '#tlog';
import { readBatches, replay } from './replay.js';
import { NewRows, ROW_TABLES } from './rows.js';
import { Trees } from './trees.js';
import { Unavailable } from './unavailable.js';

/** How far the read models reach. `generation` changes when they are made anew. */
export interface Progress {
  generation: string;
  trees: Trees;
}

/** Receipts and envelopes arrive in either order, so whichever comes second adds the alias. */
const ADD_ALIASES = `
  insert into aliases (idx, receipt, ref)
  select r.idx, r.idx, e.ref from entries r cross join entries e
    where r.idx >= $1 and e.digest = r.action and e.idx < r.idx and e.kind = 'action-envelope' and e.ref <> r.ref
  union all
  select e.idx, r.idx, e.ref from entries e cross join entries r
    where e.idx >= $2 and e.kind = 'action-envelope' and r.action = e.digest and r.idx < e.idx and e.ref <> r.ref
  on conflict do nothing`;

/** Turns events into rows. Any replica may: the progress row moves by compare-and-set, with the rows. */
export class Projector {
  constructor(
    private readonly stores: Stores,
    private readonly onRows: (rows: NewRows) => void = () => undefined,
  ) {}

  async progress(): Promise<Progress> {
    const { rows } = await run<ReadModelTables['progress']>(this.stores.readModels, 'select * from progress');
    const [row] = rows;
    if (!row)
      throw new Unavailable('READ_MODELS_DAMAGED', 'the read models are damaged: run hacp-ledger rebuild');
    const trees = new Trees(
      Frontier.fromBytes(row.size, row.edge),
      Frontier.fromBytes(row.feed_count, row.feed_edge),
    );
    return { generation: row.generation, trees };
  }

  /** Projects until the read models reach `size`, which must be the end of a batch. They may end up further. */
  async projectTo(size: number, onProgress?: (size: number) => void): Promise<Progress> {
    let progress = await this.progress();
    while (progress.trees.log.size < size) {
      const events = await readBatches(this.stores.events, progress.trees.log.size, size);
      progress = (await this.project(progress, events)) ?? (await this.progress());
      onProgress?.(progress.trees.log.size);
    }
    return progress;
  }

  /** Projects whole batches on top of `from`. Gives `undefined` if the read models are no longer there. */
  async project(from: Progress, events: readonly Uint8Array[]): Promise<Progress | undefined> {
    const start = from.trees.log.size;
    const trees = from.trees.copy();
    const rows = new NewRows();
    replay(trees, events, (event, nodes) => rows.add(event, nodes));

    // A crash in here leaves the read models at `from`, and the next catch-up does this again.
    const moved = await this.stores.readModels.transaction().execute(async (tx) => {
      const { numAffectedRows } = await run(
        tx,
        'update progress set size = $1, edge = $2, feed_count = $3, feed_edge = $4 where size = $5 and generation = $6',
        ...[
          trees.log.size,
          trees.log.toBytes(),
          trees.feed.size,
          trees.feed.toBytes(),
          start,
          from.generation,
        ],
      );
      if (!numAffectedRows) return false;
      for (const table of ROW_TABLES) {
        await insertAll(tx, table, rows[table]);
      }
      await run(tx, ADD_ALIASES, start, start);
      return true;
    });
    if (!moved) return undefined;
    this.onRows(rows);
    return { generation: from.generation, trees };
  }
}
