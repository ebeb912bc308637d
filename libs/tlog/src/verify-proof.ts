import { equalBytes } from '#bytes';
import { HASH_BYTES, nodeHash, type Hash } from './hash.js';

export interface TreeHead {
  size: number;
  root: Hash;
}

/** RFC 9162 §2.1.3.2. */
export function verifyInclusion(leaf: Hash, index: number, proof: readonly Hash[], tree: TreeHead): boolean {
  if (!isCount(index) || !isCount(tree.size) || index >= tree.size) return false;
  const roots = climb(leaf, index, tree.size - 1, proof, false);
  return roots !== undefined && equalBytes(roots.whole, tree.root);
}

/** RFC 9162 §2.1.4.2. Nothing is proved from size 0: a caller with no earlier tree has nothing to check. */
export function verifyConsistency(older: TreeHead, newer: TreeHead, proof: readonly Hash[]): boolean {
  if (!isCount(older.size) || !isCount(newer.size) || older.size === 0 || older.size > newer.size)
    return false;
  if (older.size === newer.size) return proof.length === 0 && equalBytes(older.root, newer.root);

  let [node, last] = [older.size - 1, newer.size - 1];
  while (node % 2 === 1) [node, last] = [half(node), half(last)];
  const [first, ...rest] = node === 0 ? [older.root, ...proof] : proof;
  const roots = first && climb(first, node, last, rest, true);
  return roots !== undefined && equalBytes(roots.prefix, older.root) && equalBytes(roots.whole, newer.root);
}

/** Folds a proof upwards: all of it into `whole` and, if asked, its left-hand hashes into `prefix`. */
function climb(start: Hash, node: number, last: number, proof: readonly Hash[], withPrefix: boolean) {
  if (start.length !== HASH_BYTES) return undefined;
  let [whole, prefix] = [start, start];
  for (const sibling of proof) {
    if (last === 0 || sibling.length !== HASH_BYTES) return undefined;
    if (node % 2 === 1 || node === last) {
      whole = nodeHash(sibling, whole);
      if (withPrefix) prefix = nodeHash(sibling, prefix);
      while (node % 2 === 0 && node !== 0) [node, last] = [half(node), half(last)];
    } else {
      whole = nodeHash(whole, sibling);
    }
    [node, last] = [half(node), half(last)];
  }
  return last === 0 ? { whole, prefix } : undefined;
}

const half = (n: number): number => Math.floor(n / 2);
const isCount = (n: number): boolean => Number.isSafeInteger(n) && n >= 0;
