import { setImmediate as nextIteration, setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { shuttingDown, Unavailable } from '#api';
import { equalBytes } from '#bytes';
import { Refusal } from '#hacp';
import { definitionOf, type LogState } from '#kinds';
import { afterPendingConnections } from '#scheduling';
import { slices } from '#sql';
import { AppendRefused, AppendTooLarge, type EventStore } from '#storage';
import { areReadModelsReplaced } from '../format/damage.js';
import type { Submission } from '../format/submission.js';
import type { Trees } from '../format/trees.js';
import type { HeadTracker } from '../head.js';
import { rowsOf } from '../project/rows.js';
import { budgetRowsOf } from '../read-model/budget-rows.js';
import type { CoreRows } from '../read-model/core-tables.js';
import type { Snapshot } from '../snapshot.js';
import { Batch, weightOf } from './batch.js';
import type { StateLoader } from './load-state.js';
import { place, type Placed } from './place.js';
import type { RoomRequest } from './room.js';

/** A larger batch would gain little, and would keep status waiting while it is decided and stored. */
const MAX_BATCH = 256;
/** Requests get a chance to run after each this many records, and between the stages of a batch that has as many. */
const STEP = 128;
const WRITE_DEADLINE_MS = 10_000;
/** For how long a record may lose its races before room is asked for. Making room slows the other replicas down. */
const PATIENCE_MS = { urgent: 250, ordinary: 3000 };

export interface Appended extends Placed {
  /** A signed log that holds the entry. */
  snapshot: Snapshot;
}

interface Waiting {
  submission: Submission;
  since: number;
  urgent: boolean;
  resolve: (outcome: Appended | Refusal) => void;
  reject: (error: unknown) => void;
}

/** A batch that is decided, and not yet appended. */
interface Plan {
  decisions: (Placed | Refusal)[];
  events: Uint8Array[];
  trees: Trees;
  rows: CoreRows[];
}

/**
 * Gives records their place in the log, by group commit: each batch is whatever arrived during the one before. A batch
 * is appended expecting the size that it was decided at, so replicas need no leader. Callers bound how much is waiting.
 */
export class Sequencer {
  private urgent: Waiting[] = [];
  private ordinary: Waiting[] = [];
  private current: Waiting[] = [];
  private draining?: Promise<void>;
  private stopped = false;
  private heldUntil = 0;
  /** Why the append that is being settled last failed. Nothing else can be written meanwhile. */
  private stall?: { error: unknown };
  /** Since this process started. */
  readonly totals = { recorded: 0, duplicate: 0 };

  constructor(
    private readonly head: HeadTracker,
    private readonly store: EventStore,
    private readonly loader: StateLoader,
    private readonly room: RoomRequest,
    private readonly logger?: Logger,
  ) {}

  /** Resolves once the record is durable and covered by a checkpoint, or is refused. Rejects if it cannot tell. */
  submit(submission: Submission, urgent: boolean): Promise<Appended | Refusal> {
    const result = this.enqueue(submission, urgent);
    if (!mayImplyMore(submission)) return result;
    return result.then(async (first) => {
      const rest = !(first instanceof Refusal) && first.unfinished && (await this.submit(submission, urgent));
      return rest instanceof Refusal ? rest : first;
    });
  }

  private enqueue(submission: Submission, urgent: boolean): Promise<Appended | Refusal> {
    return new Promise((resolve, reject) => {
      if (this.stopped) return reject(shuttingDown());
      (urgent ? this.urgent : this.ordinary).push({
        submission,
        since: performance.now(),
        urgent,
        resolve,
        reject,
      });
      this.draining ??= this.drain();
    });
  }

  /** Throws why a write would fail now, if that is known. */
  async checkWritable(): Promise<void> {
    if (this.stall) throw this.stall.error;
    // No log has this size, so nothing is stored. A store checks the right to write before it checks the size.
    await this.store.append(2 ** 50, [Uint8Array.of(0)]);
  }

  /** Begins no batch for this long, unless an urgent record comes, so that another process can append. 0 ends the wait. */
  hold(ms: number): void {
    this.heldUntil = performance.now() + ms;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.draining;
  }

  private async drain(): Promise<void> {
    const watch = setInterval(() => this.expire(), 500);
    await nextIteration();
    for (;;) {
      while (this.urgent.length === 0 && !this.stopped && performance.now() < this.heldUntil) await sleep(5);
      if (!this.take()) break;
      const batch = this.current;
      try {
        await this.commit(batch);
      } catch (error) {
        this.head.distrust();
        for (const { reject } of batch) reject(error);
      }
      this.stall = undefined;
      await this.room.withdraw();
      await afterPendingConnections();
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
        room -= goesAlone(waiting.submission) ? Infinity : weightOf(waiting.submission);
        if (this.current.length === MAX_BATCH || (room < 0 && this.current.length > 0)) break;
        this.current.push(waiting);
      }
      queue.splice(0, this.current.length - start);
    }
    return this.current.length > 0;
  }

  private async commit(waiting: readonly Waiting[]): Promise<void> {
    const submissions = waiting.map(({ submission }) => submission);
    for (let confirmed = false; ; confirmed = true) {
      const base = confirmed ? (await this.head.confirm()).snapshot : await this.head.latest();
      const state = await this.loader.load(base, submissions).catch((error: unknown) => {
        if (confirmed || !areReadModelsReplaced(error)) throw error;
        // A rebuild that ended long ago may be noticed only now, and the batch should not fail for it.
        this.head.distrust();
      });
      if (!state) continue;
      let plan: Plan;
      try {
        plan = await this.plan(base, state, submissions);
      } catch (error) {
        return this.isolate(waiting, error);
      }
      const { decisions, events, trees, rows } = plan;

      // With nothing to append there is no conflict to reveal a stale base, so the base must be a confirmed one.
      const isStored = events.length === 0 ? confirmed : await this.append(base.size, events);
      if (isStored instanceof AppendTooLarge)
        return this.isolate(waiting, new Refusal('TOO_LARGE', isStored.advice ?? isStored.message));
      if (isStored) {
        await betweenStages(submissions);
        // A crash here leaves entries that are stored and not acknowledged. Sent again, they are repeats.
        const snapshot = events.length === 0 ? base : await this.head.appended(base, { trees, rows });
        this.loader.recent.add(
          base.size,
          rows.flatMap(({ entries }) => entries.map(({ digest }) => digest)),
        );
        for (const [i, decision] of decisions.entries()) {
          waiting[i]?.resolve(decision instanceof Refusal ? decision : Object.assign(decision, { snapshot }));
          if (!(decision instanceof Refusal || decision.leaf)) this.totals.duplicate++;
        }
        this.totals.recorded += events.length;
        return;
      }
      if (events.length > 0 && waiting.some(isImpatient)) await this.room.ask();
    }
  }

  /** The rows are made before the append, since an entry that cannot be projected would stop the ledger for good. */
  private async plan(
    { progress }: Snapshot,
    state: LogState,
    submissions: readonly Submission[],
  ): Promise<Plan> {
    const batch = new Batch(
      progress.trees,
      new Date(this.head.clock.now()).toISOString(),
      this.store.maxAppendBytes,
    );
    state.now = Date.parse(batch.recordedAt);
    const decisions: Plan['decisions'] = [];
    for (const some of slices(submissions, STEP)) {
      await betweenStages(submissions);
      for (const submission of some) decisions.push(place(submission, state, batch));
    }
    await betweenStages(submissions);
    const events = batch.events();
    const rows = [...rowsOf(batch.projected(events), budgetRowsOf(state.budgets, batch.lastExtension))];
    await betweenStages(submissions);
    return { decisions, events, trees: batch.trees, rows };
  }

  /** After a failure that one record may have caused, each half goes on by itself, so that only that record fails. */
  private async isolate(waiting: readonly Waiting[], error: unknown): Promise<void> {
    if (waiting.length === 1) return waiting[0]?.reject(error);
    const half = waiting.length >> 1;
    await this.commit(waiting.slice(0, half));
    await this.commit(waiting.slice(half));
  }

  /** True if the events are in the log at `size`, false if they never will be. Nothing else proceeds until it knows. */
  private async append(size: number, events: Uint8Array[]): Promise<boolean | AppendTooLarge> {
    for (let attempt = 0; ; attempt++) {
      try {
        if ((await this.store.append(size, events)) === 'appended') return true;
        if (attempt === 0 || (await this.store.head()).size <= size) return false;
        // Appends are atomic and every event is salted, so the first event tells whose batch is there.
        const [stored = new Uint8Array()] = await this.store.read([size]);
        return equalBytes(stored, events[0] ?? new Uint8Array());
      } catch (error) {
        if (error instanceof AppendTooLarge) return error;
        if (this.stopped || (attempt === 0 && error instanceof AppendRefused)) throw error;
        this.stall = { error };
        if (attempt % 30 === 0)
          this.logger?.error({ error, size }, 'the outcome of an append is unknown; settling it');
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

const isImpatient = ({ since, urgent }: Waiting): boolean =>
  performance.now() - since > PATIENCE_MS[urgent ? 'urgent' : 'ordinary'];

const mayImplyMore = ({ content }: Submission): boolean => definitionOf(content).implied !== undefined;

/** One leaves room for the entries that it implies. An erasure is decided against the stored log, and not against a batch. */
const goesAlone = (submission: Submission): boolean =>
  mayImplyMore(submission) || submission.erases !== undefined;

const betweenStages = ({ length }: readonly Submission[]): Promise<void> | undefined =>
  length >= STEP ? nextIteration() : undefined;
