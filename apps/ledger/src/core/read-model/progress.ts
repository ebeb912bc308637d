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

/** The checkpoints of the projections, read together. */
export interface Checkpoints {
  generation: string;
  core: number;
  /** The core projection's last `erasure` entry, or 0. */
  erasure: number;
  /** The others, by name. */
  others: Map<string, number>;
}

export async function readProgress(db: ReadModels): Promise<Progress> {
  const [row] = (await run<ReadModelTables['progress']>(db, 'select * from progress')).rows;
  if (!row) throw readModelsDamaged('are damaged');
  const trees = new Trees(
    Frontier.fromBytes(row.size, row.edge),
    Frontier.fromBytes(row.feed_count, row.feed_edge),
    row.ledger_key,
    row.erasure,
  );
  return { generation: row.generation, trees };
}

export async function readCheckpoints(db: ReadModels): Promise<Checkpoints> {
  const text =
    'select generation, erasure, progress.size as core, name, projections.size from progress, projections';
  const { rows } = await run<{
    generation: string;
    erasure: number;
    core: number;
    name: string;
    size: number;
  }>(db, text);
  if (!rows[0]) throw readModelsDamaged('are damaged');
  return {
    generation: rows[0].generation,
    core: rows[0].core,
    erasure: rows[0].erasure,
    others: new Map(rows.map(({ name, size }) => [name, size])),
  };
}

export function checkpointOf({ others }: Checkpoints, projection: string): number {
  const size = others.get(projection);
  if (size === undefined) throw readModelsDamaged(`lack the checkpoint of the ${projection} projection`);
  return size;
}

/** For Postgres: locks a projection's checkpoint until the transaction ends. False if another replica has it. */
export async function lockCheckpoint(tx: ReadModels, projection: string): Promise<boolean> {
  return (
    (await run(tx, 'select 1 from projections where name = $1 for update skip locked', projection)).rows
      .length > 0
  );
}

/** Postgres ends a transaction that stays idle, and a run may read for a long time without writing anything. */
export function keepingAlive(tx: ReadModels, pause: () => Promise<void>): () => Promise<void> {
  let last = performance.now();
  return async () => {
    await pause();
    if (performance.now() - last < 1000) return;
    await run(tx, 'select 1');
    last = performance.now();
  };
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
