import { LRUCache } from 'lru-cache';
import { selectIn } from '#sql';
import type { ReadModels, ReadModelTables } from '#storage';
import { HASH_BYTES, type Hash, type NodeId } from '#tlog';
import { readModelsDamaged } from '../format/damage.js';

type Row = Pick<ReadModelTables['entries'], 'idx' | 'hashes'>;

/** A row at a multiple of this holds nodes high in the tree, which many proofs share. */
const UPPER_EVERY = 64;

/** The log's Merkle tree, read from the rows of the leaves that completed each node. Nodes never change. */
export class TreeNodes {
  private readonly lower = new LRUCache<number, Uint8Array>({ max: 8192 });
  /** Kept apart, so that the many low nodes of scattered proofs do not push them out. */
  private readonly upper = new LRUCache<number, Uint8Array>({ max: 32_768 });

  constructor(private readonly db: ReadModels) {}

  remember(rows: readonly Row[]): void {
    for (const { idx, hashes } of rows) {
      // A small Buffer is a slice of a shared one, all of which it would keep alive.
      if (isUpper(idx)) this.upper.set(idx, Uint8Array.from(hashes));
      else this.lower.set(idx, hashes);
    }
  }

  readonly read = async (nodes: NodeId[]): Promise<Hash[]> => {
    const found = new Map<number, Uint8Array | undefined>();
    const absent: number[] = [];
    for (const { last } of nodes) {
      if (found.has(last)) continue;
      const hashes = (isUpper(last) ? this.upper : this.lower).get(last);
      found.set(last, hashes);
      if (!hashes) absent.push(last);
    }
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
      throw readModelsDamaged(`lack entry ${last}`);
    });
  };
}

const isUpper = (index: number): boolean => (index + 1) % UPPER_EVERY === 0;
