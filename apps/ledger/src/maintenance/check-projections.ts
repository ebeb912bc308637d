import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDatabase } from '#sql';
import { READ_MODEL_MIGRATIONS, type ReadModels, type Stores } from '#storage';
import { readCompletion } from '../core/erase/completion.js';
import { readModelsDamaged } from '../core/format/damage.js';
import type { OpenOptions } from '../core/open.js';
import { CoreProjection } from '../core/project/core-projection.js';
import { ProjectionRunner } from '../core/project/projection.js';
import { PROJECTIONS } from '../core/project/registry.js';
import { differsIn } from '../core/read-model/compare-search.js';
import { LogView, sourcesOf } from '../core/read-model/log-view.js';
import { checkpointOf, readCheckpoints } from '../core/read-model/progress.js';
import { unsettledEntries } from './check-erasures.js';

/** Projects the log afresh into a temporary database, and compares each projection with that, as far as it reaches. */
export async function checkProjections(stores: Stores, onProgress: OpenOptions['onProgress']): Promise<void> {
  const { before } = await readCompletion(stores.state);
  const checkpoints = await readCheckpoints(stores.readModels);
  const size = Math.max(checkpoints.core, ...PROJECTIONS.map(({ name }) => checkpointOf(checkpoints, name)));
  if (size === 0) return;
  const { size: stored } = await stores.events.head();
  if (stored < size) throw readModelsDamaged(`index entry ${size - 1}, which the event store does not hold`);

  const folder = await mkdtemp(join(tmpdir(), 'hacp-ledger-fsck-'));
  let readModels: ReadModels | undefined;
  try {
    readModels = await openDatabase(join(folder, 'read-models.db'), 'read models', READ_MODEL_MIGRATIONS);
    const sources = sourcesOf({ events: stores.events, readModels });
    const progress = await new CoreProjection(sources).projectTo(stored, (done) =>
      onProgress?.(done, stored),
    );
    for (const projection of PROJECTIONS)
      await new ProjectionRunner(projection, sources).catchUp(progress, onProgress);
    // An erasure that the stored read models have not reached is not complete in them, whatever the state says.
    const unsettled = await unsettledEntries(
      new LogView(progress.trees.log.size, sources),
      Math.min(before, checkpoints.core),
    );
    if (await differsIn('budget_facts', stores.readModels, readModels, checkpoints.core, unsettled))
      throw readModelsDamaged('differ from the log in the table budget_facts');
    for (const projection of PROJECTIONS) {
      const reach = checkpointOf(checkpoints, projection.name);
      const table = await projection.differingTable(stores.readModels, readModels, reach, unsettled);
      if (table) throw readModelsDamaged(`differ from the log in the table ${table}`);
    }
  } finally {
    await readModels?.destroy();
    await rm(folder, { recursive: true, force: true });
  }
}
