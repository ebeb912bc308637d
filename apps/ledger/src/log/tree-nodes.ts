import { LRUCache } from 'lru-cache';
import { unique } from '#rules';
import { selectIn, type ReadModels, type ReadModelTables } from '#storage';
import { HASH_BYTES, type Hash, type NodeId } from '#tlog';
import { Unavailable } from './unavailable.js';

type Row = Pick<ReadModelTables['entries'], 'idx' | 'hashes'>;

/** The log's Merkle tree, read from the rows of the leaves that completed each node. Nodes never change. */
export class TreeNodes {
  private readonly recent = new LRUCache<number, Uint8Array>({ max: 8192 });

  constructor(private readonly db: ReadModels) {}

  remember(rows: readonly Row[]): void {
    for (const { idx, hashes } of rows) this.recent.set(idx, hashes);
  }

  readonly read = async (nodes: NodeId[]): Promise<Hash[]> => {
    const found = new Map(nodes.map(({ last }) => [last, this.recent.get(last)]));
    const absent = unique(nodes.map(({ last }) => last).filter((last) => !found.get(last)));
    const rows = await selectIn<Row>(
      this.db,
      (list) => `select idx, hashes from entries where idx in ${list}`,
      absent,
    );
    for (const { idx, hashes } of rows) found.set(idx, hashes);
    this.remember(rows);
    return nodes.map(({ level, last }) => {
      const hash = found.get(last)?.subarray(level * HASH_BYTES, (level + 1) * HASH_BYTES);
      if (hash?.length === HASH_BYTES) return hash;
      throw new Unavailable(
        'READ_MODELS_DAMAGED',
        `the read models lack entry ${last}: run hacp-ledger rebuild`,
      );
    });
  };
}
