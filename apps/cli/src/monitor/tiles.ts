import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { MerkleTree } from 'merkletreejs';
import type { Transport } from '#client';
import { Refusal } from '#hacp';
import { HASH_BYTES, leafHash, TILE_WIDTH, tilePath, type NodeId, type Tile } from '#tlog';

const TILE_HEIGHT = 8;

/** merkletreejs, as a second implementation beside the ledger's own. */
const rootOf = (hashes: Buffer[]): Buffer =>
  new MerkleTree(hashes, (pair: Buffer) =>
    hash('sha256', Buffer.concat([Buffer.of(1), pair]), 'buffer'),
  ).getRoot();

export const badTiles = (why: string): Refusal =>
  new Refusal('TILES_INVALID', `the ledger's tiles do not match its checkpoint: ${why}`);

/** A log of one size, as its public tiles show it. Nothing in them is trusted until it leads to a signed root. */
export class Tiles {
  // The right edge is used by every check and stays cached, so the ledger cannot answer differently later.
  private readonly edge = new Map<number, Buffer[]>();
  private readonly full = new LRUCache<string, Buffer[]>({ max: 256 });

  constructor(
    private readonly transport: Transport,
    private readonly size: number,
  ) {}

  readonly read = async (nodes: NodeId[]): Promise<Buffer[]> => {
    const hashes: Buffer[] = [];
    for (const { level: height, last } of nodes) {
      const level = Math.floor(height / TILE_HEIGHT);
      const end = (last + 1) / TILE_WIDTH ** level;
      const n = Math.floor((end - 1) / TILE_WIDTH);
      const tile = await this.hashes(level, n);
      hashes.push(
        rootOf(tile.slice(end - 2 ** (height % TILE_HEIGHT) - n * TILE_WIDTH, end - n * TILE_WIDTH)),
      );
    }
    return hashes;
  };

  /** Checks that every entry from `start` on hashes to its place in the tiles. */
  async checkEntries(start: number, onProgress: (done: number) => void): Promise<void> {
    for (let n = Math.floor(start / TILE_WIDTH); n * TILE_WIDTH < this.size && start < this.size; n++) {
      const hashes = await this.hashes(0, n);
      let rest = await this.fetch({ level: 'entries', n, width: hashes.length });
      for (const [i, expected] of hashes.entries()) {
        const end = rest.length < 2 ? Infinity : 2 + rest.readUInt16BE();
        if (end > rest.length || !expected.equals(leafHash(rest.subarray(2, end))))
          throw badTiles(`entry ${n * TILE_WIDTH + i} has another hash`);
        rest = rest.subarray(end);
      }
      if (rest.length > 0) throw badTiles(`entry bundle ${n} is too long`);
      onProgress(n * TILE_WIDTH + hashes.length);
    }
  }

  /** A full tile is returned only if its root is the hash that the level above holds for it. */
  private async hashes(level: number, n: number): Promise<Buffer[]> {
    const width = Math.min(TILE_WIDTH, Math.floor(this.size / TILE_WIDTH ** level) - n * TILE_WIDTH);
    const tile = { level, n, width };
    const cached = width < TILE_WIDTH ? this.edge.get(level) : this.full.get(tilePath(tile));
    if (cached) return cached;

    const bytes = await this.fetch(tile);
    if (bytes.length !== width * HASH_BYTES) throw badTiles(`${tilePath(tile)} has ${bytes.length} bytes`);
    const hashes = Array.from({ length: width }, (_, i) =>
      bytes.subarray(i * HASH_BYTES, (i + 1) * HASH_BYTES),
    );
    if (width < TILE_WIDTH) {
      this.edge.set(level, hashes);
      return hashes;
    }
    const above = await this.hashes(level + 1, Math.floor(n / TILE_WIDTH));
    if (!above[n % TILE_WIDTH]?.equals(rootOf(hashes)))
      throw badTiles(`${tilePath(tile)} has another root than the level above says`);
    this.full.set(tilePath(tile), hashes);
    return hashes;
  }

  private fetch(tile: Tile): Promise<Buffer> {
    return this.transport.send(`log/${tilePath(tile)}`, {}, async (response) =>
      Buffer.from(await response.arrayBuffer()),
    );
  }
}
