import { z } from 'zod';
import { canonicalJson, cut, Digest, Time } from '#hacp';
import { Kind } from '#rules';
import type { TreeHead } from '#tlog';
import { checkBodyJson, leafProofChecker } from './leaf-proof.js';

export { decodeHash } from './leaf-proof.js';

export const Count = z.int().min(0);
export const Base64Hash = z.string().regex(/^[A-Za-z0-9+/]{43}=$/, 'expected 32 bytes as base64');

/** What the tree commits to. It holds no content, so the log can be public while its records are not. */
export const Leaf = z.strictObject({ v: z.literal(1), kind: Kind, digest: Digest, recordedAt: Time });
export type Leaf = z.infer<typeof Leaf>;

/** What a leaf's digest commits to. The salt keeps a guessable record from being confirmed by its digest. */
export const Body = z.strictObject({ record: z.unknown(), submitter: z.string(), salt: z.string() });
export type Body = z.infer<typeof Body>;

export const Inclusion = z.object({ index: Count, leaf: Leaf, inclusion: z.array(Base64Hash).max(64) });
export type Inclusion = z.infer<typeof Inclusion>;

/** The same for a leaf of any kind and version, which can be proved without being understood. */
export const AnyInclusion = Inclusion.extend({ leaf: z.looseObject({}) });
export type AnyInclusion = Omit<Inclusion, 'leaf'> & { leaf: object };

export const describeLeaf = ({ index, leaf }: AnyInclusion): string => {
  const { v = null, kind = null } = leaf as Record<string, unknown>;
  return `entry ${index}, of the kind ${cut(canonicalJson(kind))} and version ${cut(canonicalJson(v))}`;
};

/** The canonical JSON of a body, around a record that is already canonical. */
export const bodyJson = (recordJson: string, submitter: string, salt: string): string =>
  `{"record":${recordJson},"salt":${JSON.stringify(salt)},"submitter":${JSON.stringify(submitter)}}`;

/** The inverse of `bodyJson`, for the record. */
export const recordJsonIn = (body: string): string =>
  body.slice('{"record":'.length, body.lastIndexOf(',"salt":"'));

/** Checks that a leaf is at its index in a tree. */
export const checkInclusion = (proof: AnyInclusion, tree: TreeHead): void => inclusionChecker()(proof, tree);

/** `checkInclusion` for a run of proofs. What one shares with the one before is decoded and hashed once. */
export function inclusionChecker(): (proof: AnyInclusion, tree: TreeHead) => void {
  const check = leafProofChecker();
  return (proof, tree) => check(canonicalJson(proof.leaf), proof, tree);
}

/** Checks that a body is the one that a leaf commits to. */
export function checkBody(
  { record, submitter, salt }: Body,
  logged: Pick<Inclusion, 'index' | 'leaf'>,
): void {
  checkBodyJson(canonicalJson({ record, submitter, salt }), logged);
}
