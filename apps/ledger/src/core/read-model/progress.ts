import { run } from '#sql';
import type { ReadModels, ReadModelTables } from '#storage';
import { Frontier } from '#tlog';
import { readModelsDamaged } from '../format/damage.js';
import { Trees } from '../format/trees.js';
import type { IndexRange } from './range.js';

/** How far the core projection has got. `generation` changes when the read models are made anew. */
export interface Progress {
  generation: string;
  trees: Trees;
}

/** The checkpoints of the core projection and of one other, read together. */
export interface Checkpoints {
  generation: string;
  core: number;
  other: number;
}

export async function readProgress(db: ReadModels): Promise<Progress> {
  const [row] = (await run<ReadModelTables['progress']>(db, 'select * from progress')).rows;
  if (!row) throw readModelsDamaged('are damaged');
  const trees = new Trees(
    Frontier.fromBytes(row.size, row.edge),
    Frontier.fromBytes(row.feed_count, row.feed_edge),
  );
  return { generation: row.generation, trees };
}

export async function readCheckpoints(db: ReadModels, projection: string): Promise<Checkpoints> {
  const text =
    'select generation, progress.size as core, projections.size as other from progress, projections where name = $1';
  const [row] = (await run<Checkpoints>(db, text, projection)).rows;
  if (!row) throw readModelsDamaged(`lack the checkpoint of the ${projection} projection`);
  return row;
}

/** Moves a projection's checkpoint by compare-and-set. False if it has moved, or the read models were replaced. */
export async function moveCheckpoint(
  db: ReadModels,
  projection: string,
  generation: string,
  { start, end }: IndexRange,
): Promise<boolean> {
  const text = `update projections set size = $1 where name = $2 and size = $3
    and exists (select 1 from progress where generation = $4 and size >= $5)`;
  return Boolean((await run(db, text, end, projection, start, generation, end)).numAffectedRows);
}
