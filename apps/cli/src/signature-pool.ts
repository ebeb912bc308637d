import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import { verifySignature } from '#ed25519';
import type { VerifySignature } from '#signature';
import type { PackedSignatures } from './signature.worker.js';

/** So few are checked here sooner than a thread starts. */
const WITHOUT_THREADS = 500;
const GROUP = 64;
/** The thread that reads the bundle cannot keep more than three busy. */
const THREADS = Math.max(1, Math.min(3, availableParallelism() - 1));
/** Enough groups that no thread runs out of work before the reader sends more. */
const MAX_GROUPS_SENT = 4 * THREADS;

interface Group {
  parts: Uint8Array[];
  results: Promise<boolean[]>;
  send: () => void;
}

let checked = 0;
let groupsSent = 0;
let pool: Piscina<PackedSignatures, boolean[]> | undefined;
let open: Group | undefined;

/**
 * Checks on the other cores while this one reads on, and on this one whenever they are behind, so that no core waits.
 * Idle threads do not keep the process alive.
 */
export const verifySignatureInParallel: VerifySignature = (publicKey, message, signature) => {
  if (checked++ < WITHOUT_THREADS || groupsSent >= MAX_GROUPS_SENT)
    return verifySignature(publicKey, message, signature);
  const group = (open ??= newGroup());
  const count = group.parts.push(publicKey, message, signature) / 3;
  if (count === GROUP) group.send();
  return group.results.then((valid) => valid[count - 1] === true);
};

function newGroup(): Group {
  const parts: Uint8Array[] = [];
  let settle: (results: Promise<boolean[]>) => void;
  const results = new Promise<boolean[]>((resolve) => (settle = resolve));
  const timer = setTimeout(send, 10);
  function send(): void {
    clearTimeout(timer);
    open = undefined;
    let end = 0;
    pool ??= newPool();
    groupsSent++;
    const packed = { bytes: Buffer.concat(parts), ends: parts.map(({ length }) => (end += length)) };
    settle(pool.run(packed).finally(() => groupsSent--));
  }
  return { parts, results, send };
}

function newPool(): Piscina<PackedSignatures, boolean[]> {
  return new Piscina({
    filename: new URL('signature.worker.js', import.meta.url).href,
    minThreads: THREADS,
    maxThreads: THREADS,
    concurrentTasksPerWorker: 16,
    recordTiming: false,
    stricterFIFO: true,
  });
}
