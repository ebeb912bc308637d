import { fromBase64, toBase64 } from '#bytes';
import type { Sign, VerifySignature } from '#signature';
import { TlogError } from './error.js';
import { HASH_BYTES } from './hash.js';
import { openNote, signNote, type VerifierKey } from './note.js';
import type { TreeHead } from './verify-proof.js';

// C2SP tlog-checkpoint v1.0.0. A log's origin is the name of its key.

export interface Checkpoint extends TreeHead {
  key: VerifierKey;
  note: string;
}

export async function signCheckpoint(
  { size, root }: TreeHead,
  key: VerifierKey,
  sign: Sign,
): Promise<Checkpoint> {
  return { size, root, key, note: await signNote(`${key.name}\n${size}\n${toBase64(root)}\n`, key, sign) };
}

/**
 * Checks a checkpoint against keys that the caller trusts.
 *
 * @example
 * const { size, root } = await openCheckpoint(note, [parseVerifierKey(pinned)], verifySignature);
 */
export async function openCheckpoint(
  note: string,
  trusted: readonly VerifierKey[],
  verify: VerifySignature,
): Promise<Checkpoint> {
  const { text, key } = await openNote(note, trusted, verify);
  const [, origin, size, encoded = ''] = /^([^\n]+)\n(0|[1-9]\d*)\n([^\n]+)\n(?:[^\n]+\n)*$/.exec(text) ?? [];
  const root = fromBase64(encoded);
  if (root?.length !== HASH_BYTES || !Number.isSafeInteger(Number(size))) {
    throw new TlogError('CHECKPOINT_MALFORMED', 'a checkpoint is an origin, a size and a root, a line each');
  }
  if (origin !== key.name) {
    throw new TlogError(
      'CHECKPOINT_ORIGIN_MISMATCH',
      `the checkpoint is of ${origin}, the key of ${key.name}`,
    );
  }
  return { size: Number(size), root, key, note };
}
