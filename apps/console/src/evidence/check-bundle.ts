import { verifyBundle, type BundleOptions, type BundleReport, type Trust } from '#evidence';

const CHUNK_BYTES = 128 * 1024;

export interface Progress {
  signal: AbortSignal;
  onProgress: (percent: number) => void;
}

/** Verifies a file piece by piece, so that progress can be shown and the reader can stop it. */
export function checkBundle(
  file: Blob,
  trust: Trust,
  options: BundleOptions,
  { signal, onProgress }: Progress,
): Promise<BundleReport> {
  async function* chunks() {
    for (let at = 0; at < file.size; at += CHUNK_BYTES) {
      signal.throwIfAborted();
      onProgress(Math.floor((100 * at) / file.size));
      yield new Uint8Array(await file.slice(at, at + CHUNK_BYTES).arrayBuffer());
    }
  }
  return verifyBundle(chunks(), trust, options);
}
