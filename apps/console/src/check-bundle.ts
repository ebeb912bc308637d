import { verifyBundle, type BundleReport, type Trust } from '#evidence';
import type { Dossier } from '#view';

/** Verifies a bundle with its signatures checked on workers, so that the page stays responsive. */
export async function checkBundle(
  chunks: AsyncIterable<Uint8Array>,
  keys: Trust['keys'],
  dossier: Dossier,
): Promise<BundleReport> {
  const workers = Array.from({ length: Math.min(8, navigator.hardwareConcurrency || 2) }, () => {
    const worker = new Worker('console/worker.js', { type: 'module' });
    const waiting: { resolve: (valid: boolean) => void; reject: (error: Error) => void }[] = [];
    const slot = { worker, waiting, failure: undefined as Error | undefined };
    worker.onmessage = ({ data }) => waiting.shift()?.resolve(data === true);
    worker.onerror = () => {
      slot.failure = new Error('The signature checker could not be loaded.');
      for (const { reject } of waiting.splice(0)) reject(slot.failure);
    };
    return slot;
  });
  const verify: Trust['verify'] = (...signed) =>
    new Promise((resolve, reject) => {
      const { worker, waiting, failure } = workers.reduce((a, b) =>
        b.waiting.length < a.waiting.length ? b : a,
      );
      if (failure) return reject(failure);
      waiting.push({ resolve, reject });
      worker.postMessage(signed);
    });
  try {
    return await verifyBundle(chunks, { keys, verify }, { observer: dossier });
  } finally {
    for (const { worker } of workers) worker.terminate();
  }
}
