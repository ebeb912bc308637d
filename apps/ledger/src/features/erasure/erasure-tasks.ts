import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Problems } from '#service';
import { CONFIG, serves, type Config } from '../../config/config.js';
import { Ledger } from '../../core/index.js';
import { ErasedEvents } from '../webhooks/index.js';
import { Recovery } from './recovery.js';
import { Retention } from './retention.js';

const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 60_000;

/** The background work of erasure. Each task runs on one `ingest` replica at a time, and starts again if it fails. */
@Injectable()
export class ErasureTasks implements OnApplicationBootstrap, OnModuleDestroy {
  /** Since this process started. */
  readonly failures = { overwriting: 0, recovery: 0, retention: 0 };
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>[] = [];

  constructor(
    private readonly ledger: Ledger,
    private readonly erasedEvents: ErasedEvents,
    private readonly recovery: Recovery,
    private readonly retention: Retention,
    private readonly problems: Problems,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  onApplicationBootstrap(): void {
    if (!serves(this.config, 'ingest')) return;
    const { days } = this.retention;
    // The files are scrubbed only once the findings and the webhooks' queues have dropped their copies too.
    const others = (size: number, signal: AbortSignal) => this.erasedEvents.forgetUpTo(size, signal);
    this.start('overwriting', (signal) => this.ledger.completeErasures(signal, { others }));
    this.start('recovery', (signal) => this.recovery.run(signal));
    if (days !== undefined) this.start('retention', (signal) => this.retention.run(days, signal));
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.running);
  }

  private start(name: keyof ErasureTasks['failures'], task: (signal: AbortSignal) => Promise<void>): void {
    const { signal } = this.stopping;
    const keepGoing = async () => {
      for (let wait = FIRST_RETRY_MS; !signal.aborted; wait = Math.min(MAX_RETRY_MS, 2 * wait)) {
        const startedAt = performance.now();
        await task(signal).catch((error: unknown) => {
          // A task is also aborted when another replica takes over its lease.
          if (signal.aborted || (error as Error).name === 'AbortError') return;
          this.failures[name]++;
          this.problems.log(error);
        });
        if (performance.now() - startedAt > MAX_RETRY_MS) wait = FIRST_RETRY_MS;
        await sleep(wait, undefined, { signal }).catch(() => undefined);
      }
    };
    this.running.push(keepGoing());
  }
}
