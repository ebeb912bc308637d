import { Unavailable } from '#api';
import { equalBytes, toBase64 } from '#bytes';
import { Stores } from '#storage';
import type { Config } from '../config/config.js';
import { readModelsDamaged, rolledBack } from '../core/format/damage.js';
import { indexOfEvent } from '../core/format/erased.js';
import { readBatches, replay, type PlacedEvent } from '../core/format/replay.js';
import { Trees } from '../core/format/trees.js';
import type { OpenOptions } from '../core/open.js';
import { rowsOf } from '../core/project/rows.js';
import { textOfRow } from '../core/read-model/compare-search.js';
import { CORE_TABLES, readCoreRows, type CoreRows } from '../core/read-model/core-tables.js';
import { readProgress } from '../core/read-model/progress.js';
import { CheckpointStore } from '../core/sign/checkpoint-store.js';
import { readKeyChain } from '../core/sign/key-chain.js';
import { asErased } from './check-erasures.js';
import { checkProjections } from './check-projections.js';
import { requireLog, using } from './stores.js';

export interface StoreCheck {
  size: number;
  root: string;
  checkpoints: number;
  /** Entries whose rows in the read models were compared. */
  projected: number;
}

/**
 * Recomputes the log from its stored bytes, and holds it against every checkpoint signed and against the read models.
 * It signs nothing and needs no key.
 */
export async function fsck(config: Config, options: OpenOptions = {}): Promise<StoreCheck> {
  await requireLog(config);
  return using(Stores.open(config), (stores) => checkStores(stores, options));
}

/** An erasure on a running ledger changes rows while they are being compared, so the check then begins again. */
export async function checkStores(stores: Stores, options: OpenOptions): Promise<StoreCheck> {
  const lastErasure = async () => (await readProgress(stores.readModels)).trees.erasure;
  for (;;) {
    const before = await lastErasure();
    try {
      return await checkOnce(stores, options);
    } catch (error) {
      if ((await lastErasure()) === before) throw error;
    }
  }
}

async function checkOnce(stores: Stores, { onProgress }: OpenOptions): Promise<StoreCheck> {
  const history = new CheckpointStore(stores.state);
  const signed = await history.inspect();
  const projected = (await readProgress(stores.readModels)).trees.log.size;
  const { size } = await stores.events.head();
  if (size < signed.size) throw rolledBack(size, signed.size);
  if (size < projected)
    throw readModelsDamaged(`reach entry ${projected - 1}, which the event store does not hold`);

  const trees = new Trees();
  let checkpoints = 0;
  while (trees.log.size < size) {
    const start = trees.log.size;
    const batches = await readBatches(stores.events, start, size, async () => (await history.inspect()).size);
    const roots = new Map(
      (await history.page(start, batches.events.length)).map((row) => [row.size, row.root]),
    );
    const placed: PlacedEvent[] = [];
    replay(trees, batches, (event, nodes) => {
      if (indexOfEvent(event) < projected) placed.push([event, nodes]);
      const root = roots.get(trees.log.size);
      if (root && !equalBytes(root, trees.log.root()))
        throw new Unavailable('LOG_DIVERGED', `another root was signed at size ${trees.log.size}`);
      if (root) checkpoints++;
    });
    for (const rows of rowsOf(await asErased(stores, placed))) await compareRows(stores, rows);
    onProgress?.(trees.log.size, size);
  }
  if (trees.ledgerKey > 0) await readKeyChain(stores.events, size);
  await checkProjections(stores, onProgress);
  return { size, root: toBase64(trees.log.root()), checkpoints, projected };
}

async function compareRows({ readModels }: Stores, expected: CoreRows): Promise<void> {
  const start = expected.entries[0]?.idx ?? 0;
  const end = start + expected.entries.length;
  const textOf = (rows: readonly object[]) => rows.map(textOfRow).sort().join();
  for (const table of CORE_TABLES) {
    // Its rows depend on earlier entries too, so `checkProjections` compares it.
    if (table === 'budget_facts') continue;
    const rows = await readCoreRows(readModels, table, { start, end });
    if (textOf(rows) !== textOf(expected[table]))
      throw readModelsDamaged(
        `differ from the log in the table ${table}, between entries ${start} and ${end - 1}`,
      );
  }
}
