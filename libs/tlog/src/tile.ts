import { concat } from '#bytes';
import type { NodeId } from './tree.js';

// C2SP tlog-tiles.

export const TILE_WIDTH = 256;
const TILE_HEIGHT = 8;

export interface Tile {
  level: number | 'entries';
  n: number;
  width: number;
}

/** The path under the log's prefix, such as `tile/0/x001/234.p/5`. */
export function tilePath({ level, n, width }: Tile): string {
  const digits = String(n).padStart(Math.ceil(String(n).length / 3) * 3, '0');
  const groups = digits.replace(/\d{3}(?=\d)/g, 'x$&/');
  return `tile/${level}/${groups}${width < TILE_WIDTH ? `.p/${width}` : ''}`;
}

/** Reads a tile's path. Only its one canonical spelling is accepted. */
export function parseTilePath(path: string): Tile | undefined {
  const match = /^tile\/(entries|\d\d?)\/((?:x\d{3}\/){0,5}\d{3})(?:\.p\/([1-9]\d{0,2}))?$/.exec(path);
  if (!match) return undefined;
  const [, level, groups = '', width = TILE_WIDTH] = match;
  const tile: Tile = {
    level: level === 'entries' ? level : Number(level),
    n: Number(groups.replace(/\D/g, '')),
    width: Number(width),
  };
  return heightOf(tile) <= 63 * TILE_HEIGHT && tilePath(tile) === path ? tile : undefined;
}

/** The smallest tree that has this tile. */
export const sizeNeededFor = (tile: Tile): number => (tile.n * TILE_WIDTH + tile.width) * 2 ** heightOf(tile);

/** The nodes whose hashes, back to back, are the tile. For an entry bundle, its leaves. */
export function tileNodes(tile: Tile): NodeId[] {
  const level = heightOf(tile);
  return Array.from({ length: tile.width }, (_, i) => ({
    level,
    last: (tile.n * TILE_WIDTH + i + 1) * 2 ** level - 1,
  }));
}

export const encodeEntryBundle = (entries: readonly Uint8Array[]): Uint8Array =>
  concat(...entries.flatMap((entry) => [Uint8Array.of(entry.length >> 8, entry.length & 0xff), entry]));

const heightOf = ({ level }: Tile): number => (level === 'entries' ? 0 : level * TILE_HEIGHT);
