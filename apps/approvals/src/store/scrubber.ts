import { randomUUID } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { yieldToRequests } from '#scheduling';
import { scrubTables } from '#sql';
import { Jobs } from '../jobs.js';
import { writeCursor } from './cursor.js';
import { DATABASE, type Database, type Tables } from './database.js';

const DUE = 'scrub';
const TABLES: (keyof Tables)[] = [
  'requests',
  'inboxes',
  'sends',
  'idempotency_keys',
  'outbox',
  'people',
  'invites',
  'notifications',
  'notification_leases',
];

/** Removes what SQLite still holds of erased rows. That rewrites the tables, so many erasures share one run. */
@Injectable()
export class Scrubber {
  private running: Promise<unknown> = Promise.resolve();

  constructor(
    @Inject(DATABASE) private readonly db: Database,
    jobs: Jobs,
  ) {
    jobs.every('scrub', 1000, (signal) => this.scrubIfDue(signal));
  }

  /** The request is stored, so that it outlasts a crash. */
  request(db = this.db): Promise<void> {
    return writeCursor(db, DUE, randomUUID());
  }

  scrubIfDue(signal?: AbortSignal): Promise<void> {
    const run = this.running.then(async () => {
      const due = await this.db
        .selectFrom('cursors')
        .select('value')
        .where('name', '=', DUE)
        .executeTakeFirst();
      if (!due) return;
      await scrubTables(this.db, 'approvals store', TABLES, () => yieldToRequests(signal));
      // A request that came meanwhile has another value, and stays.
      await this.db.deleteFrom('cursors').where('name', '=', DUE).where('value', '=', due.value).execute();
    });
    this.running = run.catch(() => undefined);
    return run;
  }
}
