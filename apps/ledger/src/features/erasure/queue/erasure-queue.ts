import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { insertAll } from '#sql';
import type { State, StateTables } from '#storage';
import { STATE } from '../../../config/state.js';
import { Ledger } from '../../../core/index.js';
import { Eraser } from './eraser.js';
import type { Step } from './step.js';

type Stage = StateTables['erasure_queue']['stage'];

/**
 * The erasures that are confirmed and not yet logged. Any replica may run any step, again or at the same time.
 *
 * Holds and the log are in different stores, so no transaction covers both. Instead a step is marked `begun` before the
 * holds are read, and a new hold is stored before the begun steps are read. So either the step sees the hold, or the
 * hold sees the step, and finishes it before it answers. A replica that wakes up later has nothing left to erase.
 */
@Injectable()
export class ErasureQueue {
  /** The steps that this replica is in, so that its callers share the work. */
  private readonly running = new Map<string, Promise<void>>();

  constructor(
    @Inject(STATE) private readonly state: State,
    private readonly eraser: Eraser,
    private readonly ledger: Ledger,
  ) {}

  /** Stores all of the steps or none, and gives their ids. After a crash or a failure, `finishAll` runs the rest. */
  async add(steps: readonly Step[]): Promise<string[]> {
    const [queued_at, request] = [this.ledger.now(), randomUUID().replaceAll('-', '')];
    const rows = steps.map((step, i) => ({
      // Digits and letters alone sort the same way in every collation.
      id: `${queued_at}${request}${String(i).padStart(9, '0')}`,
      queued_at,
      stage: 'queued',
      step: JSON.stringify(step),
    }));
    await this.state.transaction().execute((tx) => insertAll(tx, 'erasure_queue', rows));
    return rows.map(({ id }) => id);
  }

  async finish(ids: readonly string[]): Promise<void> {
    for (const id of ids) {
      const running = this.running.get(id) ?? this.advance(id).finally(() => this.running.delete(id));
      this.running.set(id, running);
      await running;
    }
  }

  async finishBegun(): Promise<void> {
    const begun = await this.ids().where('stage', '!=', 'queued').execute();
    await this.finish(begun.map(({ id }) => id));
  }

  /** A step that fails holds up no other, and the first failure is thrown at the end. */
  async finishAll(signal: AbortSignal): Promise<void> {
    const failures: unknown[] = [];
    for (const { id } of await this.ids().execute()) {
      signal.throwIfAborted();
      await this.finish([id]).catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  }

  /** The id of the oldest step. */
  async first(): Promise<string | undefined> {
    return (await this.ids().limit(1).executeTakeFirst())?.id;
  }

  /** How many steps are waiting, and since when. */
  async backlog(): Promise<{ steps: number; since?: number }> {
    const { steps, since } = await this.state
      .selectFrom('erasure_queue')
      .select(({ fn }) => [fn.countAll<number>().as('steps'), fn.min<number | null>('queued_at').as('since')])
      .executeTakeFirstOrThrow();
    return { steps, since: since ?? undefined };
  }

  private ids() {
    return this.state.selectFrom('erasure_queue').select('id').orderBy('id');
  }

  private async advance(id: string): Promise<void> {
    const move = (from: Stage, to: Stage, step?: Step) =>
      this.state
        .updateTable('erasure_queue')
        .set({ stage: to, step: step && JSON.stringify(step) })
        .where('id', '=', id)
        .where('stage', '=', from)
        .execute();

    await move('queued', 'begun');
    for (;;) {
      const row = await this.state
        .selectFrom('erasure_queue')
        .selectAll()
        .where('id', '=', id)
        .executeTakeFirst();
      if (!row) return;
      const step = JSON.parse(row.step) as Step;
      // Of the replicas that check a step against the holds, the first to store its result decides for all.
      if (row.stage !== 'checked') await move('begun', 'checked', await this.eraser.withoutHeld(step));
      else {
        await this.eraser.erase(step);
        await this.state.deleteFrom('erasure_queue').where('id', '=', id).execute();
        return;
      }
    }
  }
}
