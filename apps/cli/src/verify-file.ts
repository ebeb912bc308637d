import { verifyBundle, type BundleOptions, type BundleReport, type Trust } from '#evidence';
import { parseVerifierKey } from '#tlog';
import { openInput } from './input.js';
import { Progress } from './progress.js';

/** How signatures are checked. The command uses threads, and the single-file verifier has none. */
export type Checker = Pick<Trust, 'verify'> & Pick<BundleOptions, 'offload'>;

export const trustOf = (verifierKey: string | string[], { verify }: Checker): Trust => ({
  keys: [verifierKey].flat().map((key) => parseVerifierKey(key)),
  verify,
});

export function verifyFile(
  file: string,
  verifierKey: string | string[],
  checker: Checker,
  options?: BundleOptions,
): Promise<BundleReport> {
  return verifyBundle(bytesOf(file, 'Verifying'), trustOf(verifierKey, checker), {
    offload: checker.offload,
    ...options,
  });
}

/** Opens a file when its first bytes are asked for, and reads it under a progress bar. */
export async function* bytesOf(file: string, label: string): AsyncGenerator<Uint8Array> {
  const { chunks, size } = await openInput(file);
  yield* new Progress(label, 'bytes').track(chunks, size);
}
