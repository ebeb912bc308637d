import { concat } from '#bytes';
import { foldSubtrees, nodeHash, splitHashes, type Hash } from './hash.js';

/**
 * The right edge of a tree: one hash for each set bit of its size. That is all it takes to append and to
 * compute the root, in O(log n).
 *
 * @example
 * const tree = new Frontier();
 * tree.append(leafHash('a'));
 * tree.root();
 */
export class Frontier {
  constructor(
    public size = 0,
    private readonly edge: Hash[] = [],
  ) {}

  static fromBytes(size: number, bytes: Uint8Array): Frontier {
    return new Frontier(size, splitHashes(bytes));
  }

  /** Adds a leaf. Returns the nodes that it completes, by level: the leaf's own hash first. */
  append(leaf: Hash): Hash[] {
    const completed = [leaf];
    let top = leaf;
    for (let n = this.size; n % 2 === 1; n = (n - 1) / 2) {
      const left = this.edge.pop();
      if (!left) throw new RangeError(`too few hashes for a tree of size ${this.size}`);
      top = nodeHash(left, top);
      completed.push(top);
    }
    this.edge.push(top);
    this.size += 1;
    return completed;
  }

  root(): Hash {
    return foldSubtrees(this.edge);
  }

  copy(): Frontier {
    return new Frontier(this.size, [...this.edge]);
  }

  toBytes(): Uint8Array {
    return concat(...this.edge);
  }
}
