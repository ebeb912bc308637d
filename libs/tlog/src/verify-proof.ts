import { equalBytes } from '#bytes';
import { HASH_BYTES, nodeHash, type Hash } from './hash.js';

export interface TreeHead {
  size: number;
  root: Hash;
}

/** RFC 9162 §2.1.3.2. */
export function verifyInclusion(
  leaf: Hash,
  index: number,
  proof: readonly Hash[],
  tree: TreeHead,
  join: Join = nodeHash,
): boolean {
  if (!isCount(index) || !isCount(tree.size) || index >= tree.size) return false;
  const roots = climb(leaf, index, tree.size - 1, proof, false, join);
  return roots !== undefined && equalBytes(roots.whole, tree.root);
}

/** Gives the node above two others. `step` is the position in the proof. */
export type Join = (left: Hash, right: Hash, step: number) => Hash;

/**
 * A `join` for many proofs in a row. Neighbouring leaves share all but their lowest nodes, so it remembers each step's
 * last result. It compares hashes by object identity, so give it the same object for the same bytes, and never change one.
 */
export function rememberingJoin(): Join {
  const steps: { left: Hash; right: Hash; node: Hash }[] = [];
  return (left, right, step) => {
    const last = steps[step];
    if (last?.left === left && last.right === right) return last.node;
    const fresh = nodeHash(left, right);
    const node = last && equalBytes(fresh, last.node) ? last.node : fresh;
    steps[step] = { left, right, node };
    return node;
  };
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
function climb(
  start: Hash,
  node: number,
  last: number,
  proof: readonly Hash[],
  withPrefix: boolean,
  join: Join = nodeHash,
) {
  if (start.length !== HASH_BYTES) return undefined;
  let [whole, prefix] = [start, start];
  for (const [step, sibling] of proof.entries()) {
    if (last === 0 || sibling.length !== HASH_BYTES) return undefined;
    if (node % 2 === 1 || node === last) {
      whole = join(sibling, whole, step);
      if (withPrefix) prefix = nodeHash(sibling, prefix);
      while (node % 2 === 0 && node !== 0) [node, last] = [half(node), half(last)];
    } else {
      whole = join(whole, sibling, step);
    }
    [node, last] = [half(node), half(last)];
  }
  return last === 0 ? { whole, prefix } : undefined;
}

const half = (n: number): number => Math.floor(n / 2);
const isCount = (n: number): boolean => Number.isSafeInteger(n) && n >= 0;
