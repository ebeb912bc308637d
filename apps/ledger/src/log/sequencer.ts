import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { equalBytes } from '#bytes';
import { Refusal } from '#hacp';
import { AppendRefused, type EventStore } from '#storage';
import type { Logger } from '../config/logger.js';
import { afterArrivals } from '../turns/arrivals.js';
import { Batch, weightOf } from './batch.js';
import { Decider, type Accepted } from './decide.js';
import type { Log } from './log.js';
import type { Snapshot } from './snapshot.js';
import type { Submission } from './submission.js';
import { shuttingDown, Unavailable } from './unavailable.js';

const MAX_BATCH = 2048;
const WRITE_DEADLINE_MS = 10_000;

export interface Outcome extends Accepted {
  /** A signed log that holds the entry. */
  snapshot: Snapshot;
}

interface Waiting {
  submission: Submission;
  since: number;
  resolve: (outcome: Outcome | Refusal) => void;
  reject: (error: unknown) => void;
}

/**
 * Gives records their place in the log. Each batch is whatever gathered during the one before, and is appended
 * expecting the size that it was decided at, so replicas need no leader. Callers bound how much is waiting.
 */
export class Sequencer {
  private urgent: Waiting[] = [];
  private ordinary: Waiting[] = [];
  private current: Waiting[] = [];
  private draining?: Promise<void>;
  private stopped = false;
  /** Since this process started. */
  readonly totals = { recorded: 0, duplicate: 0 };

  constructor(
    private readonly log: Log,
    private readonly store: EventStore,
    private readonly logger: Logger,
  ) {}

  /** Resolves once the record is durable and covered by a checkpoint, or is refused. Rejects if it cannot tell. */
  submit(submission: Submission, { urgent = false } = {}): Promise<Outcome | Refusal> {
    return new Promise((resolve, reject) => {
      if (this.stopped) return reject(shuttingDown());
      (urgent ? this.urgent : this.ordinary).push({ submission, since: performance.now(), resolve, reject });
      this.draining ??= this.drain();
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.draining;
  }

  private async drain(): Promise<void> {
    const watch = setInterval(() => this.expire(), 500);
    await nextTurn();
    while (this.take()) {
      const batch = this.current;
      try {
        await this.commit(batch);
      } catch (error) {
        this.log.distrust();
        for (const { reject } of batch) reject(error);
      }
      await afterArrivals();
    }
    clearInterval(watch);
    this.draining = undefined;
  }

  private take(): boolean {
    this.current = [];
    let room = this.store.maxAppendBytes;
    for (const queue of [this.urgent, this.ordinary]) {
      const start = this.current.length;
      for (const waiting of queue) {
        room -= weightOf(waiting.submission);
        if (this.current.length === MAX_BATCH || (room < 0 && this.current.length > 0)) break;
        this.current.push(waiting);
      }
      queue.splice(0, this.current.length - start);
    }
    return this.current.length > 0;
  }

  private async commit(waiting: readonly Waiting[]): Promise<void> {
    let base = await this.log.latest();
    for (let confirmed = false; ; confirmed = true) {
      const decider = await Decider.load(
        base.facts,
        waiting.map(({ submission }) => submission),
      );
      await this.log.assertIntact(base);
      const batch = new Batch(base.progress.trees, new Date(this.log.clock.now()).toISOString());
      const decided = waiting.map(({ submission, resolve }) => ({
        resolve,
        decision: decider.decide(submission, batch),
      }));
      const events = batch.events();

      // With nothing to append there is no conflict to reveal a stale base, so the base must be a confirmed one.
      if (events.length === 0 ? confirmed : await this.append(base.size, events)) {
        // A crash here leaves entries that are stored and not acknowledged. Sent again, they are repeats.
        const snapshot = events.length === 0 ? base : await this.log.appended(base, events);
        for (const { resolve, decision } of decided)
          resolve(decision instanceof Refusal ? decision : { ...decision, snapshot });
        this.totals.recorded += events.length;
        this.totals.duplicate +=
          decided.filter(({ decision }) => !(decision instanceof Refusal)).length - events.length;
        return;
      }
      base = (await this.log.confirm()).snapshot;
    }
  }

  /** True if the events are in the log at `size`, false if they never will be. Nothing else proceeds until it knows. */
  private async append(size: number, events: Uint8Array[]): Promise<boolean> {
    for (let attempt = 0; ; attempt++) {
      try {
        if ((await this.store.append(size, events)) === 'appended') return true;
        if (attempt === 0 || (await this.store.head()).size <= size) return false;
        // Appends are atomic and every event is salted, so the first event tells whose batch is there.
        const [stored = new Uint8Array()] = await this.store.read([size]);
        return equalBytes(stored, events[0] ?? new Uint8Array());
      } catch (error) {
        if (this.stopped || (attempt === 0 && error instanceof AppendRefused)) throw error;
        if (attempt % 30 === 0)
          this.logger.error({ error, size }, 'the outcome of an append is unknown; settling it');
        await sleep(Math.min(1000, 10 * 2 ** attempt));
      }
    }
  }

  private expire(): void {
    const cutoff = performance.now() - WRITE_DEADLINE_MS;
    const keep = ({ since, reject }: Waiting): boolean => {
      if (since > cutoff) return true;
      reject(
        new Unavailable(
          'WRITE_UNCONFIRMED',
          'the event store has not confirmed the write; sending it again is safe',
        ),
      );
      return false;
    };
    [this.urgent, this.ordinary, this.current] = [
      this.urgent.filter(keep),
      this.ordinary.filter(keep),
      this.current.filter(keep),
    ];
  }
}
