import { Inject, Injectable } from '@nestjs/common';
import { LedgerClient } from '#client';
import { coalesce, withDeadline } from '#scheduling';
import { Jobs } from '../jobs.js';
import { erase } from '../lifecycle/index.js';
import { Requests } from '../requests/index.js';
import { Cursor } from '../store/cursor.js';
import { DATABASE, type Database } from '../store/database.js';
import { Scrubber } from '../store/scrubber.js';

const CATCH_UP_MS = 1000;

/** Removes the service's copy of each Co-Op session that the ledger has erased. */
@Injectable()
export class Erasures {
  private readonly cursor: Cursor;
  private isLedgerUp = true;
  private reading: Promise<unknown> = Promise.resolve();
  /** Callers share one read, but none joins a read that has begun, since it could miss an erasure. */
  private readonly readShared = coalesce(
    (callers: undefined[]) => {
      const read = this.readNew().then(() => callers);
      this.reading = read.then(
        () => (this.isLedgerUp = true),
        () => (this.isLedgerUp = false),
      );
      return read;
    },
    { wait: () => this.reading },
  );

  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly requests: Requests,
    private readonly ledger: LedgerClient,
    private readonly scrubber: Scrubber,
    jobs: Jobs,
  ) {
    this.cursor = new Cursor(db, 'erasures');
    jobs.every('erasures', 1000, () => this.readShared('', undefined));
  }

  /** Applies the erasures made so far. It gives up soon, and never throws, so that an outage stops no question. */
  async catchUp(): Promise<void> {
    if (!this.isLedgerUp) return;
    await withDeadline(this.readShared('', undefined), CATCH_UP_MS, 'erasures').catch(
      () => (this.isLedgerUp = false),
    );
  }

  /** Doing it again is harmless. */
  async erase(sessionDigest: string): Promise<void> {
    const inSession = (db: Database) => db.selectFrom('requests').where('session_digest', '=', sessionDigest);
    const found = await inSession(this.db).select(['person', 'session']).limit(1).executeTakeFirst();
    if (!found) return;
    await this.requests.transaction({ person: found.person }, async (tx) => {
      const kept = inSession(tx.db).where('erased', '=', 0);
      const ids = kept.select('id');
      await tx.db.deleteFrom('outbox').where('session', '=', found.session).execute();
      await tx.db
        .deleteFrom('idempotency_keys')
        .where('request', 'in', ids)
        .where('is_from_text', '=', 1)
        .execute();
      // The agent's own keys stay, so that a late retry never asks the person for the same authority again.
      await tx.db
        .updateTable('idempotency_keys')
        .set({ body_digest: null })
        .where('request', 'in', ids)
        .execute();
      for (const request of await kept.select(['id', 'session', 'state', 'listed', 'logged_at']).execute())
        await tx.apply(request, erase(request));
      await this.scrubber.request(tx.db);
    });
  }

  private async readNew(): Promise<void> {
    for (let hasMore = true; hasMore;) {
      const { items, next, cursor } = await this.ledger.erasedSessions({ cursor: await this.cursor.read() });
      for (const { session } of items) await this.erase(session);
      await this.cursor.move(cursor, { isWorthStoring: items.length > 0 });
      hasMore = next !== null;
    }
  }
}
