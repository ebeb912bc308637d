import { foldSubtrees, type Hash } from './hash.js';

/** The perfect subtree of 2^level leaves that ends with leaf `last`. Appending that leaf completes it. */
export interface NodeId {
  level: number;
  last: number;
}

/** Fetches stored nodes, in the order asked. */
export type ReadNodes = (nodes: NodeId[]) => Promise<Hash[]>;

/** Leaves from `start` up to, not including, `end`. */
type Span = readonly [start: number, end: number];

/**
 * Roots and proofs of a stored tree at one size. Each call makes one read, of O(log n) nodes for each proof.
 *
 * @example
 * const [proof] = await new StoredTree(1000, readNodes).inclusionProofs([7]);
 */
export class StoredTree {
  constructor(
    readonly size: number,
    private readonly read: ReadNodes,
  ) {}

  async root(): Promise<Hash> {
    return foldSubtrees(await this.read(perfectSubtrees([0, this.size])));
  }

  /** RFC 9162 §2.1.3.1, for many leaves at once: the hashes that their proofs share are read and folded once. */
  inclusionProofs(indexes: readonly number[]): Promise<Hash[][]> {
    return this.hashSpans(indexes.map((index) => inclusionSpans(index, this.size)));
  }

  /** RFC 9162 §2.1.4.1. The proof is empty from size 0 and from the tree's own size. */
  async consistencyProof(from: number): Promise<Hash[]> {
    const [proof = []] = await this.hashSpans([consistencySpans(from, this.size)]);
    return proof;
  }

  private async hashSpans(proofs: Span[][]): Promise<Hash[][]> {
    const nodes: NodeId[] = [];
    // A span on the right edge is named by its start. Any other is a perfect subtree, and no two share a midpoint.
    const nameOf = ([start, end]: Span): number => (end === this.size ? -1 - start : start + end);
    const slots = new Map<number, { from: number; to: number; hash?: Hash }>();
    const planned = proofs.map((spans) =>
      spans.map((span) => {
        let slot = slots.get(nameOf(span));
        if (!slot) {
          slot = { from: nodes.length, to: nodes.push(...perfectSubtrees(span)) };
          slots.set(nameOf(span), slot);
        }
        return slot;
      }),
    );
    const hashes = await this.read(nodes);
    return planned.map((proof) =>
      proof.map((slot) => (slot.hash ??= foldSubtrees(hashes.slice(slot.from, slot.to)))),
    );
  }
}

function inclusionSpans(index: number, size: number): Span[] {
  if (!(index >= 0 && index < size)) throw new RangeError(`no leaf ${index} in a tree of size ${size}`);
  const spans: Span[] = [];
  let [start, end] = [0, size];
  while (end - start > 1) {
    const middle = start + 2 ** floorLog2(end - start - 1);
    spans.push(index < middle ? [middle, end] : [start, middle]);
    if (index < middle) end = middle;
    else start = middle;
  }
  return spans.reverse();
}

function consistencySpans(from: number, size: number): Span[] {
  if (!(from >= 0 && from <= size)) throw new RangeError(`size ${from} does not precede size ${size}`);
  if (from === 0) return [];
  const spans: Span[] = [];
  let [start, end] = [0, size];
  while (end !== from) {
    const middle = start + 2 ** floorLog2(end - start - 1);
    spans.push(from <= middle ? [middle, end] : [start, middle]);
    if (from <= middle) end = middle;
    else start = middle;
  }
  if (start > 0) spans.push([start, end]);
  return spans.reverse();
}

function perfectSubtrees([start, end]: Span): NodeId[] {
  const nodes: NodeId[] = [];
  for (let at = start; at < end;) {
    const level = floorLog2(end - at);
    at += 2 ** level;
    nodes.push({ level, last: at - 1 });
  }
  return nodes;
}

/** Exact for every safe integer, which `Math.log2` is not. */
const floorLog2 = (n: number): number => (n < 2 ** 32 ? 31 - Math.clz32(n) : 63 - Math.clz32(n / 2 ** 32));
