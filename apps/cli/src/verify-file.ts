import {
  KeyFollower,
  verifyBundle,
  type BundleOptions,
  type BundleReport,
  type RotationStore,
  type Trust,
} from '#evidence';
import { hasCode } from '#hacp';
import { parseVerifierKey } from '#tlog';
import { openInput } from './input.js';
import { wrongCall } from './output.js';
import { Progress } from './progress.js';

/** How signatures are checked. The command uses threads, and the single-file verifier has none. */
export type Checker = Pick<Trust, 'verify'> & Pick<BundleOptions, 'offload'>;

export const trustOf = (verifierKey: string | string[], { verify }: Checker): Trust => ({
  keys: [verifierKey].flat().map((key) => parseVerifierKey(key)),
  verify,
});

export async function verifyFile(
  file: string,
  verifierKey: string | string[],
  checker: Checker,
  { rotations: store, ...options }: BundleOptions & { rotations?: RotationStore } = {},
): Promise<BundleReport> {
  const { keys, verify } = trustOf(verifierKey, checker);
  const follower = new KeyFollower(keys, verify, { store });
  // A fault in what is remembered says nothing about the bundle.
  await follower.learn().catch((error: Error) => {
    throw wrongCall(error.message);
  });
  const trust = { keys, verify, follower };
  return verifyBundle(bytesOf(file, 'Verifying'), trust, { offload: checker.offload, ...options }).catch(
    (error: unknown) => {
      throw hasCode(error, 'STORE_UNAVAILABLE') ? wrongCall((error as Error).message) : error;
    },
  );
}

/** Opens a file when its first bytes are asked for, and reads it under a progress bar. */
export async function* bytesOf(file: string, label: string): AsyncGenerator<Uint8Array> {
  const { chunks, size } = await openInput(file);
  yield* new Progress(label, 'bytes').track(chunks, size);
}
