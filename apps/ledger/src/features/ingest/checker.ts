import { availableParallelism } from 'node:os';
import { Inject, Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Piscina } from 'piscina';
import { shuttingDown } from '#api';
import { claimedProof, decodeUtf8, isObject, Refusal, type SignedRecord } from '#hacp';
import { contentOf, unique, type KeyRecord } from '#rules';
import { builtFile } from '#service';
import { CONFIG, serves, type Config } from '../../config/config.js';
import { Ledger, type Submission } from '../../core/index.js';
import type { CheckResult, CheckTask } from './check.worker.js';
import { URGENT, UrgentFirst } from './urgent-first.js';

// Always the compiled file: a worker cannot load TypeScript.
const WORKER = builtFile('apps/ledger/src/features/ingest/check.worker.js');

/** A record as it came in, parsed just enough to find its key and to name it in a refusal. */
export interface Incoming {
  text: string;
  value?: Record<string, unknown>;
}

export function incoming(bytes: Uint8Array): Incoming | Refusal {
  let text: string | undefined;
  try {
    text = decodeUtf8(bytes);
    const value: unknown = JSON.parse(text);
    return { text, value: isObject(value) ? value : undefined };
  } catch (error) {
    // The worker reads the text again, strictly, and names what is wrong with it.
    return text === undefined ? (error as Refusal) : { text };
  }
}

export const isRevocation = (record: Incoming | Refusal): boolean =>
  !(record instanceof Refusal) && record.value?.type === 'revocation';

/** Checks records on a pool of threads. */
@Injectable()
export class Checker implements OnApplicationShutdown {
  private readonly pool?: Piscina<CheckTask, CheckResult[]>;
  /** What a key id stands for never changes. Whether the key still counts is for the sequencer to decide. */
  private readonly keys = new LRUCache<string, KeyRecord>({ max: 10_000 });
  private closed = false;

  constructor(
    private readonly ledger: Ledger,
    @Inject(CONFIG) config: Config,
  ) {
    if (!serves(config, 'ingest')) return;
    const threads = config.workers ?? Math.min(8, availableParallelism());
    this.pool = new Piscina({
      filename: WORKER,
      // Node.js 20 aborts if a thread is ended while it loads an ES module with `require`, as when a ledger is stopped
      // just after its start. Without that feature, Piscina uses `import`.
      execArgv: ['--no-experimental-require-module'],
      minThreads: threads,
      maxThreads: threads,
      concurrentTasksPerWorker: 2,
      recordTiming: false,
      taskQueue: new UrgentFirst(),
      stricterFIFO: true,
      // The main thread is the one that sequences and answers status, so it goes first when cores are short.
      niceIncrement: process.platform === 'linux' ? 10 : 0,
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    });
  }

  async check(
    records: readonly (Incoming | Refusal)[],
    submitter: string,
    { urgent = false } = {},
  ): Promise<(Submission | Refusal)[]> {
    const readable = records.filter((record): record is Incoming => !(record instanceof Refusal));
    const results = (
      await this.run(readable, (value) => [value], { submitter, ...(urgent && URGENT) })
    ).values();
    return records.map((record) => {
      const result = record instanceof Refusal ? record : results.next().value;
      return (Array.isArray(result) ? result[0] : result) as Submission | Refusal;
    });
  }

  /** Checks requests of the form `{envelope, reservation}`, and that each reservation is of its envelope. */
  async checkReservations(
    requests: readonly Incoming[],
    submitter: string,
  ): Promise<(Record<'envelope' | 'reservation', Submission> | Refusal)[]> {
    const results = await this.run(requests, (value) => [value?.envelope, value?.reservation], {
      submitter,
      areReservations: true,
    });
    return results.map((result) => {
      if (result instanceof Refusal) return result;
      const [envelope, reservation] = result as [Submission, Submission];
      return { envelope, reservation };
    });
  }

  async onApplicationShutdown(): Promise<void> {
    this.closed = true;
    await this.pool?.close();
  }

  private async run(
    texts: readonly Incoming[],
    recordsIn: (value: Incoming['value']) => unknown[],
    options: Omit<CheckTask, 'texts' | 'keys'>,
  ): Promise<(Submission[] | Refusal)[]> {
    const records = texts.map(({ value }) => recordsIn(value));
    const ids = records.map((some) => some.map((record) => claimedProof(record)?.verificationMethod));
    const keys = await this.findKeys(unique(ids.flat().filter((id) => typeof id === 'string')));
    const positions = new Map<unknown, number>(keys.map((key, i) => [key.verificationMethod, i]));
    const task = {
      texts: texts.map(({ text }, i) => ({ text, keys: ids[i]?.map((id) => positions.get(id)) ?? [] })),
      keys,
      ...options,
    };
    if (this.closed || !this.pool) throw shuttingDown();
    return (await this.pool.run(task)).map((result, i) =>
      'code' in result
        ? new Refusal(result.code, result.message)
        : result.map((prepared, j) =>
            Object.assign(prepared, { content: contentOf(records[i]?.[j] as SignedRecord) }),
          ),
    );
  }

  private async findKeys(ids: string[]): Promise<KeyRecord[]> {
    const cached = ids.flatMap((id) => this.keys.get(id) ?? []);
    if (cached.length === ids.length) return cached;
    // Another replica may have registered the key a moment ago, so only a confirmed log can say that it is unknown.
    const found = await this.ledger.read(({ snapshot }) => snapshot.facts.keys(ids));
    for (const [id, { state }] of found) this.keys.set(id, state);
    return [...found.values()].map(({ state }) => state);
  }
}
