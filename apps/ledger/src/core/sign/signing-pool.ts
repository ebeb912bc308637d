import type { KeyObject } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';
import { signStatement, type LedgerSigner } from '#evidence';
import type { Proof } from '#hacp';
import { builtFile } from '../../config/package-files.js';
import type { SigningTask } from './signing.worker.js';

// Always the compiled file: a worker cannot load TypeScript.
const WORKER = builtFile('apps/ledger/src/core/sign/signing.worker.js');

/** Fewer statements than this are signed sooner than a thread could be asked. */
const MIN_FOR_THREAD = 8;
/** The threads start only once this many statements have come in such groups, so a quiet ledger never pays for them. */
const BEFORE_THREADS = 512;

/** Signs groups of statements on other threads, since signing is a quarter of the work of answering a status. */
export class SigningPool {
  readonly #signer: LedgerSigner;
  readonly #privateKey: KeyObject;
  private pool?: Piscina<SigningTask, Proof[]>;
  private grouped = 0;

  constructor(signer: LedgerSigner, privateKey: KeyObject) {
    [this.#signer, this.#privateKey] = [signer, privateKey];
  }

  async sign<T extends { type: string }>(statements: T[], signedAt: Date): Promise<({ v: 1 } & T & { proof: Proof })[]> {
    if (statements.length < MIN_FOR_THREAD || (this.grouped += statements.length) < BEFORE_THREADS)
      return Promise.all(statements.map((members) => signStatement(members, this.#signer, signedAt)));
    const proofs = await (this.pool ??= this.start()).run({ statements, signedAt });
    return statements.map((members, i) => ({ v: 1, ...members, proof: proofs[i] as Proof }));
  }

  async stop(): Promise<void> {
    await this.pool?.close();
  }

  private start(): Piscina<SigningTask, Proof[]> {
    // One thread that answers requests cannot keep more than two busy.
    const threads = Math.max(1, Math.min(2, availableParallelism() - 1));
    return new Piscina({
      filename: WORKER,
      workerData: { key: this.#signer.key, privateKey: this.#privateKey },
      minThreads: threads,
      maxThreads: threads,
      concurrentTasksPerWorker: 8,
      recordTiming: false,
      stricterFIFO: true,
    });
  }
}
