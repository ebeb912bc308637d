import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import { verifySignature } from '#ed25519';
import type { PrecheckBatch, PrecheckResults } from '#evidence';
import type { VerifySignature } from '#signature';
import type { PackedSignatures } from './signature.worker.js';
import type { Checker } from './verify-file.js';

// Shares the checking of a bundle among the cores. Work goes to the worker threads until they are behind, and is then
// done on this one, so that no core waits. Idle threads do not keep the process alive.

/** This many signatures are checked here in less time than a thread takes to start. */
const WITHOUT_THREADS = 500;
const GROUP = 64;
/** The thread that reads the bundle cannot keep more than three busy. */
const THREADS = Math.max(1, Math.min(3, availableParallelism() - 1));
/** Enough that no thread runs out of work before this one sends more. */
const MAX_TASKS = 4 * THREADS;

interface Group {
  parts: Uint8Array[];
  results: Promise<boolean[]>;
  send: () => void;
}

let checkedHere = 0;
let tasks = 0;
let pool: Piscina | undefined;
let open: Group | undefined;

const threadsHaveRoom = (): boolean => checkedHere >= WITHOUT_THREADS && tasks < MAX_TASKS;

/** For the option `offload` of `verifyBundle`. Use it with `verifySignatureInParallel`, which decides when threads start. */
export const precheckInParallel = (batch: PrecheckBatch): Promise<PrecheckResults> | undefined =>
  threadsHaveRoom() ? run('precheckLines', batch) : undefined;

/** Checks a signature here, or in a group with others on a worker thread. */
export const verifySignatureInParallel: VerifySignature = (publicKey, message, signature) => {
  if (!threadsHaveRoom()) {
    checkedHere++;
    return verifySignature(publicKey, message, signature);
  }
  const group = (open ??= newGroup());
  const count = group.parts.push(publicKey, message, signature) / 3;
  if (count === GROUP) group.send();
  return group.results.then((valid) => valid[count - 1] === true);
};

export const IN_PARALLEL: Checker = { verify: verifySignatureInParallel, offload: precheckInParallel };

function newGroup(): Group {
  const parts: Uint8Array[] = [];
  let settle: (results: Promise<boolean[]>) => void;
  const results = new Promise<boolean[]>((resolve) => (settle = resolve));
  const timer = setTimeout(send, 10);
  function send(): void {
    clearTimeout(timer);
    open = undefined;
    let end = 0;
    settle(
      run('checkSignatures', {
        bytes: Buffer.concat(parts),
        ends: parts.map(({ length }) => (end += length)),
      }),
    );
  }
  return { parts, results, send };
}

/** Calls a function of `signature.worker.ts`. */
function run<T>(
  name: 'precheckLines' | 'checkSignatures',
  task: PrecheckBatch | PackedSignatures,
): Promise<T> {
  pool ??= new Piscina({
    filename: new URL('signature.worker.js', import.meta.url).href,
    name: 'checkSignatures',
    // Node.js 20 aborts if it ends a thread that is still loading an ES module with `require`.
    execArgv: ['--no-experimental-require-module'],
    minThreads: THREADS,
    maxThreads: THREADS,
    concurrentTasksPerWorker: 16,
    recordTiming: false,
    stricterFIFO: true,
  });
  tasks++;
  return (pool.run(task, { name }) as Promise<T>).finally(() => tasks--);
}
