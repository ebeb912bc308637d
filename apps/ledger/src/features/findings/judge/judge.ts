import { LRUCache } from 'lru-cache';
import { defaultGraceMs, type Total } from '#audit';
import { BackgroundWork } from '#scheduling';
import { range } from '#storage';
import {
  isErased,
  readModelsReplaced,
  type ActionIndex,
  type Ledger,
  type Snapshot,
  type StoredEvent,
} from '../../../core/index.js';
import { ActionRecords } from './action-records.js';
import { Authority } from './authority.js';
import { RECORDS_AT_ONCE, type Batch } from './batch.js';
import type { CitedAnswers } from './cited-answers.js';
import { Histories } from './histories.js';
import type { JudgeParts } from './parts.js';
import { Replays } from './replays.js';
import { Run } from './run.js';
import { takeOver } from './take-over.js';

/** A run ends with the first batch that reaches either of these. */
const RUN_ENTRIES = 1024;
const RUN_BYTES = 2 * 1024 * 1024;
/** Batches are this large only while writers wait their turn, as in a bulk load. Judging then gives way to them. */
const BULK_BATCH = 200;

/** The parts that an erasure does not outdate. */
type Lasting = Pick<JudgeParts, 'writer' | 'citedAnswers' | 'graceMs' | 'origin' | 'pause'> & {
  actions: ActionIndex;
};

/** Brings the findings up to the log, a run of batches at a time. After any failure, make a new one. */
export class Judge {
  /** The log size that it has committed, once it has begun. */
  private judged?: number;
  private parts?: JudgeParts;

  private constructor(
    private readonly ledger: Ledger,
    private readonly lasting: Lasting,
    private readonly work: BackgroundWork,
  ) {}

  /** Takes over from whichever judge wrote last. Once `signal` is aborted, the work throws at its next step. */
  static async open(ledger: Ledger, citedAnswers: CitedAnswers, signal: AbortSignal): Promise<Judge> {
    // Reading through a confirmed view makes this replica notice a rebuild. Later runs need only what is signed.
    const snapshot = await ledger.read(({ snapshot }) => snapshot.findings.progress().then(() => snapshot));
    const work = new BackgroundWork(signal);
    const { pause } = work;
    const { writer, actions } = snapshot.forJudging(pause);
    await takeOver(writer, snapshot.findings, pause);
    const { origin, freshnessWindowSeconds } = ledger.record;
    const graceMs = defaultGraceMs(freshnessWindowSeconds);
    return new Judge(ledger, { writer, actions, citedAnswers, graceMs, origin, pause }, work);
  }

  /** Judges the next run, if the snapshot has one, and gives the log size that is judged then. */
  async next(snapshot: Snapshot): Promise<number> {
    const progress = await snapshot.findings.progress();
    // Read models that are replaced during the run are noticed when it is written, since they lack the writer's token.
    if (
      progress.generation !== snapshot.progress.generation ||
      progress.core < snapshot.size ||
      progress.size !== (this.judged ??= progress.size)
    )
      throw readModelsReplaced();
    const batches = await this.readBatches(snapshot, progress.size);
    const [first, last] = [batches[0], batches.at(-1)];
    if (!first || !last) return progress.size;
    this.work.givesWay = last.log.size - progress.size >= BULK_BATCH * batches.length;
    const parts = this.partsFor(snapshot);
    const run = new Run(parts, snapshot.findings, progress, first);
    try {
      await parts.records.begin(
        batches.flatMap(({ events }) => events),
        last.log,
      );
      for (const batch of batches) await run.judge(batch);
    } catch (error) {
      // An erasure takes rows away under any view, so the run may have met a chain without its records.
      if ((await this.erasuresSince(snapshot)).length === 0) throw error;
      return this.discardRun(snapshot, progress.size);
    }
    if (await this.isBeingErased(run.accusedUnder, snapshot)) return this.discardRun(snapshot, progress.size);
    await run.commit();
    return (this.judged = last.log.size);
  }

  /** The caches hold records, so they are dropped with each erasure. */
  private partsFor({ erasures }: Snapshot): JudgeParts {
    if (this.parts?.erasures.last === erasures.last) return this.parts;
    const { actions, ...lasting } = this.lasting;
    const { pause } = lasting;
    const [records, authority] = [new ActionRecords(actions, pause), new Authority(pause, erasures)];
    const histories = new Histories(records);
    const replays = new Replays(records, histories, authority, pause);
    const totals = new LRUCache<number, Total>({ max: 8192 });
    return (this.parts = { ...lasting, records, authority, histories, replays, totals, erasures });
  }

  private erasuresSince({ size }: Snapshot): Promise<number[]> {
    return this.ledger.read(({ snapshot }) => snapshot.erasures.indexes(size));
  }

  /** Whether an erasure has closed one of these Decisions during a run. An ALLOW may then have been read without its review. */
  private async isBeingErased(decisions: ReadonlySet<number>, { size }: Snapshot): Promise<boolean> {
    if (decisions.size === 0) return false;
    const closings = await this.ledger.read(({ snapshot }) => snapshot.erasures.closingsOf([...decisions]));
    return closings.some(({ idx }) => idx >= size);
  }

  private async discardRun({ findings }: Snapshot, judged: number): Promise<number> {
    this.parts = undefined;
    await takeOver(this.lasting.writer, findings, this.lasting.pause);
    return judged;
  }

  private async readBatches(snapshot: Snapshot, from: number): Promise<Batch[]> {
    const batches: Batch[] = [];
    let events: StoredEvent[] = [];
    let [start, bytes] = [from, 0];
    for (let next = from; next < snapshot.size; next += RECORDS_AT_ONCE) {
      const indexes = range(next, Math.min(snapshot.size, next + RECORDS_AT_ONCE));
      for (const [i, event] of (await snapshot.eventsOrErased(indexes)).entries()) {
        if (!isErased(event)) {
          events.push(event);
          bytes += event.recordJson.length + (event.ciphertext?.length ?? 0);
        }
        if (!event.header.seal) continue;
        const end = next + i + 1;
        batches.push({ events, start, log: snapshot.upTo(end), recordedAt: event.leaf.recordedAt });
        if (end - from >= RUN_ENTRIES || bytes >= RUN_BYTES) return batches;
        [events, start] = [[], end];
      }
      await this.lasting.pause();
    }
    return batches;
  }
}
