import { concat, sha256 } from '#bytes';

// RFC 6962 §2.1.

export type Hash = Uint8Array;

export const HASH_BYTES = 32;
export const EMPTY_ROOT: Hash = sha256('');

const LEAF = Uint8Array.of(0);
const NODE = Uint8Array.of(1);

export const leafHash = (entry: Uint8Array | string): Hash =>
  sha256(typeof entry === 'string' ? `\0${entry}` : concat(LEAF, entry));

/** Reused for every node, since allocating the input costs about as much as hashing it. */
const nodeInput = concat(NODE, new Uint8Array(2 * HASH_BYTES));

export function nodeHash(left: Hash, right: Hash): Hash {
  if (left.length !== HASH_BYTES || right.length !== HASH_BYTES) return sha256(concat(NODE, left, right));
  nodeInput.set(left, 1);
  nodeInput.set(right, 1 + HASH_BYTES);
  return sha256(nodeInput);
}

/** The root over adjacent perfect subtrees, given largest first. */
export const foldSubtrees = (hashes: readonly Hash[]): Hash =>
  hashes.length === 0 ? EMPTY_ROOT : hashes.reduceRight((right, left) => nodeHash(left, right));

/** Cuts hashes that are stored back to back. */
export const splitHashes = (bytes: Uint8Array): Hash[] =>
  Array.from({ length: bytes.length / HASH_BYTES }, (_, i) =>
    bytes.subarray(i * HASH_BYTES, (i + 1) * HASH_BYTES),
  );
