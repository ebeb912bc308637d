import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sql, type Kysely } from 'kysely';
import { run } from './statements.js';

/** Await this between steps. It may throw, to stop the work. */
export type Pause = () => Promise<void>;

/** It has one row, and exists only during a scrub or after a crash in one. */
export const LEASE = 'scrub_lease';
/** Processes that share a SQLite file share a clock too. */
const LEASE_MS = 3000;
const POLL_MS = 50;
const STEP_MS = 4;
const MAX_STEP_ROWS = 4096;

class LeaseLost extends Error {}

/** The short transactions of one scrub. Each checks a lease, so that one process at a time scrubs a file. */
export class ScrubSteps<T> {
  private readonly holder = randomUUID();

  private constructor(
    private readonly db: Kysely<T>,
    private readonly pause: Pause,
  ) {}

  /** Waits for the lease, and does the work. If another process takes the lease over meanwhile, it begins again. */
  static async run<T>(
    db: Kysely<T>,
    pause: Pause,
    work: (steps: ScrubSteps<T>) => Promise<void>,
  ): Promise<void> {
    const steps = new ScrubSteps(db, pause);
    for (;;) {
      while (!(await steps.acquire())) await sleep(POLL_MS).then(pause);
      try {
        return await work(steps);
      } catch (error) {
        if (!(error instanceof LeaseLost)) throw error;
      } finally {
        // If this fails, the lease runs out by itself.
        await steps.once((tx) => execute(tx, `drop table ${LEASE}`)).catch(() => undefined);
      }
    }
  }

  once<R>(step: (tx: Kysely<T>) => Promise<R>): Promise<R> {
    return this.db.transaction().execute(async (tx) => {
      const renew = `update ${LEASE} set renewed = $1 where holder = $2`;
      const isHeld =
        (await hasTable(tx, LEASE)) && (await run(tx, renew, Date.now(), this.holder)).numAffectedRows;
      if (!isHeld) throw new LeaseLost();
      return step(tx);
    });
  }

  /** Runs a step for as long as it gives true, with as many rows as take a few milliseconds. */
  async repeat(step: (tx: Kysely<T>, rows: number) => Promise<boolean>): Promise<void> {
    for (let rows = 16, more = true; more; await this.pause()) {
      let took = 0;
      more = await this.once(async (tx) => {
        const began = performance.now();
        const goesOn = await step(tx, rows);
        took = performance.now() - began;
        rows = took < STEP_MS ? Math.min(MAX_STEP_ROWS, 2 * rows) : Math.ceil(rows / 2);
        return goesOn;
      });
      // Another process polls for the write lock, and would seldom find it free.
      if (more) await sleep(took);
    }
  }

  private acquire(): Promise<boolean> {
    return this.db.transaction().execute(async (tx) => {
      await execute(
        tx,
        `create table if not exists ${LEASE} (holder text not null, renewed integer not null)`,
      );
      await run(tx, `delete from ${LEASE} where abs(renewed - $1) > ${LEASE_MS}`, Date.now());
      const take = `insert into ${LEASE} select $1, $2 where not exists (select 1 from ${LEASE})`;
      return Boolean((await run(tx, take, this.holder, Date.now())).numAffectedRows);
    });
  }
}

export const hasTable = async <T>(db: Kysely<T>, table: string): Promise<boolean> =>
  (await run(db, 'select 1 from sqlite_schema where name = $1', table)).rows.length > 0;

/** Unlike `run`, it takes none of the few names that prepared statements on Postgres can have. */
export const execute = <T, Row = unknown>(db: Kysely<T>, text: string) => sql.raw<Row>(text).execute(db);
