import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDatabase } from '#sql';
import { READ_MODEL_MIGRATIONS, type ReadModels, type Stores } from '#storage';
import { readModelsDamaged } from '../core/format/damage.js';
import type { OpenOptions } from '../core/open.js';
import { CoreProjection } from '../core/project/core-projection.js';
import { ProjectionRunner } from '../core/project/projection.js';
import { searchProjection } from '../core/project/search-projection.js';
import { differingSearchTable } from '../core/read-model/compare-search.js';
import { SEARCH } from '../core/read-model/fields.js';
import { sourcesOf } from '../core/read-model/log-view.js';
import { checkpointOf, readCheckpoints } from '../core/read-model/progress.js';

/** Projects the log afresh into a temporary database, and compares the search tables with that, as far as they reach. */
export async function checkSearch(stores: Stores, onProgress: OpenOptions['onProgress']): Promise<void> {
  const size = checkpointOf(await readCheckpoints(stores.readModels), SEARCH);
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
    await new ProjectionRunner(searchProjection, sources).catchUp(progress, onProgress);
    const table = await differingSearchTable(stores.readModels, readModels, size);
    if (table) throw readModelsDamaged(`differ from the log in the table ${table}`);
  } finally {
    await readModels?.destroy();
    await rm(folder, { recursive: true, force: true });
  }
}
