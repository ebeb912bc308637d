import { LRUCache } from 'lru-cache';
import { defaultGraceMs } from '#audit';
import { BackgroundWork } from '#scheduling';
import { range } from '#storage';
import { readModelsReplaced, type Snapshot, type StoredEvent } from '../../../core/index.js';
import { ActionRecords } from './action-records.js';
import { Authority } from './authority.js';
import { RECORDS_AT_ONCE, type Batch } from './batch.js';
import type { CitedAnswers } from './cited-answers.js';
import { Histories } from './histories.js';
import type { JudgeParts } from './parts.js';
import { Replays } from './replays.js';
import { Run } from './run.js';

/** A run ends with the first batch that reaches either of these. */
const RUN_ENTRIES = 1024;
const RUN_BYTES = 2 * 1024 * 1024;
/** Batches are this large only while writers wait their turn, as in a bulk load. Judging then gives way to them. */
const BULK_BATCH = 200;

/** Brings the findings up to the log, a run of batches at a time. After any failure, make a new one. */
export class Judge {
  /** The log size that it has committed, once it has begun. */
  private judged?: number;

  private constructor(
    private readonly parts: JudgeParts,
    private readonly work: BackgroundWork,
  ) {}

  /** Takes over from whichever judge wrote last. Once `signal` is aborted, the work throws at its next step. */
  static async open(
    snapshot: Snapshot,
    citedAnswers: CitedAnswers,
    freshnessWindowSeconds: number,
    signal: AbortSignal,
  ): Promise<Judge> {
    const work = new BackgroundWork(signal);
    const { pause } = work;
    const { writer, actions } = snapshot.forJudging(pause);
    await writer.claim();
    const [records, authority] = [new ActionRecords(actions, pause), new Authority(pause)];
    const histories = new Histories(records);
    const replays = new Replays(records, histories, authority, pause);
    return new Judge(
      {
        writer,
        records,
        authority,
        replays,
        histories,
        totals: new LRUCache({ max: 8192 }),
        citedAnswers,
        pause,
        graceMs: defaultGraceMs(freshnessWindowSeconds),
      },
      work,
    );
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
    await this.parts.records.begin(
      batches.flatMap(({ events }) => events),
      last.log,
    );
    const run = new Run(this.parts, snapshot.findings, progress, first);
    for (const batch of batches) await run.judge(batch);
    await run.commit();
    return (this.judged = last.log.size);
  }

  private async readBatches(snapshot: Snapshot, from: number): Promise<Batch[]> {
    const batches: Batch[] = [];
    let events: StoredEvent[] = [];
    let bytes = 0;
    for (let next = from; next < snapshot.size; next += RECORDS_AT_ONCE) {
      for (const event of await snapshot.events(
        range(next, Math.min(snapshot.size, next + RECORDS_AT_ONCE)),
      )) {
        events.push(event);
        bytes += event.recordJson.length + (event.ciphertext?.length ?? 0);
        if (!event.header.seal) continue;
        const { index, recordedAt } = event.entry;
        batches.push({ events, start: index + 1 - events.length, log: snapshot.upTo(index + 1), recordedAt });
        if (index + 1 - from >= RUN_ENTRIES || bytes >= RUN_BYTES) return batches;
        events = [];
      }
      await this.parts.pause();
    }
    return batches;
  }
}
