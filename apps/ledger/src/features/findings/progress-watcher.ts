import { EventEmitter, once } from 'node:events';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Unavailable } from '#api';
import { Ledger, type FindingsProgress } from '../../core/index.js';

const POLL_MS = 50;
const MAX_WAIT_MS = 10_000;

export const findingsBehind = (judged: number, size: number): Unavailable =>
  new Unavailable(
    'FINDINGS_BEHIND',
    `the ledger has judged ${judged} of its ${size} entries so far: ask again later, or follow the stream`,
  );

/** Tells whoever waits how far the log is judged. However many wait, they share one poll. */
@Injectable()
export class ProgressWatcher implements OnModuleDestroy {
  readonly stopping = new AbortController();
  private readonly reads = new EventEmitter().setMaxListeners(0);
  private timer?: NodeJS.Timeout;

  constructor(private readonly ledger: Ledger) {}

  onModuleDestroy(): void {
    this.stopping.abort();
    clearTimeout(this.timer);
    this.reads.emit('read');
  }

  async read(): Promise<FindingsProgress> {
    const progress = await (await this.ledger.readSigned(0)).findings.progress();
    this.reads.emit('read', progress);
    return progress;
  }

  /** Waits a while for the log to be judged up to a size, and gives the size that is judged then. */
  async judged(size: number, signal?: AbortSignal, ms = MAX_WAIT_MS): Promise<number> {
    const before = (await this.read()).size;
    if (before >= size) return before;
    await this.until((progress) => progress.size >= size, ms, signal);
    return (await this.read()).size;
  }

  /** Waits until the progress passes a test, for `ms` at most, or until `signal` is aborted. */
  async until(
    test: (progress: FindingsProgress) => boolean,
    ms: number,
    signal?: AbortSignal,
  ): Promise<void> {
    for (const end = performance.now() + ms; performance.now() < end && !signal?.aborted;) {
      if (this.stopping.signal.aborted) return;
      this.timer ??= setTimeout(() => this.poll(), POLL_MS);
      const [progress] = (await once(this.reads, 'read')) as [FindingsProgress?];
      if (!progress || test(progress)) return;
    }
  }

  /** A failure ends every wait. The waiters' own next read then reports it. */
  private poll(): void {
    this.timer = undefined;
    this.read().catch(() => this.reads.emit('read'));
  }
}
