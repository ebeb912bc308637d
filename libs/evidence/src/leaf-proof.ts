import { fromBase64 } from '#bytes';
import { canonicalJson, digestOfBytes, Refusal } from '#hacp';
import { leafHash, nodeHash, rememberingJoin, verifyInclusion, type Hash, type TreeHead } from '#tlog';

// The checks of `leaf.ts`, for a caller that already has the canonical JSON.

type Path = { index: number; inclusion: string[] };

export const decodeHash = (text: string): Hash => fromBase64(text) ?? new Uint8Array();

/** Makes a function that checks inclusion proofs. What one shares with the one before is decoded and hashed once. */
export function leafProofChecker(): (leafJson: string, path: Path, tree: TreeHead) => void {
  const join = rememberingJoin();
  let last = { texts: [] as string[], hashes: [] as Hash[] };
  return (leafJson, { index, inclusion: texts }, tree) => {
    const hashes = texts.map((text, i) => (text === last.texts[i] && last.hashes[i]) || decodeHash(text));
    last = { texts: [...texts], hashes };
    if (verifyInclusion(leafHash(leafJson), index, hashes, tree, join)) return;
    throw new Refusal(
      'INCLUSION_INVALID',
      `the proof of entry ${index} does not lead to the checkpoint's root`,
    );
  };
}

export function checkBodyJson(
  json: string,
  { index, leaf }: { index: number; leaf: { digest: string } },
): void {
  if (digestOfBytes(json) !== leaf.digest)
    throw new Refusal('BODY_MISMATCH', `the record of entry ${index} is not the one that was logged`);
}

/** The root of the log as it was when this entry was its last: the left-hand hashes of its proof (RFC 9162 §2.1.4). */
export function rootUpTo(
  { index, leaf, inclusion }: Path & { leaf: object },
  tree: TreeHead,
): Hash | undefined {
  const start = leafHash(canonicalJson(leaf));
  let [path, root] = [start, start];
  const isProved = verifyInclusion(start, index, inclusion.map(decodeHash), tree, (left, right) => {
    if (right === path) root = nodeHash(left, root);
    return (path = nodeHash(left, right));
  });
  return isProved ? root : undefined;
}
