import { generateKeyPairSync, randomBytes, sign, verify } from 'node:crypto';
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';

const SECONDS = 3;

/** Ed25519 verifications a second with node:crypto, on every core at once. */
export async function allCoreVerifyRate() {
  const counts = await Promise.all(
    Array.from({ length: availableParallelism() }, () =>
      once(new Worker(new URL(import.meta.url)), 'message'),
    ),
  );
  return counts.flat().reduce((sum, count) => sum + count) / SECONDS;
}

if (!isMainThread) {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const message = randomBytes(600);
  const signature = sign(null, message, privateKey);
  let count = 0;
  for (const end = performance.now() + SECONDS * 1000; performance.now() < end;)
    count += Number(verify(null, message, publicKey, signature));
  parentPort.postMessage(count);
}
