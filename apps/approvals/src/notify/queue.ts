import { randomUUID } from 'node:crypto';
import { APPROVAL_LIMITS } from '#approvals';
import type { Retry } from '#webhooks';
import type { Database } from '../store/database.js';
import { ATTEMPT_MS } from './channel.js';

/** After a crash, another replica takes over once this has passed. */
const LEASE_MS = ATTEMPT_MS + 15_000;
const ROWS_PER_LOOK = 200;

export interface Lease {
  person_hash: string;
  holder: string;
}

export interface Queued {
  id: string;
  dueAt: number;
  retry?: Retry;
}

/** One channel's notifications in the store, which all replicas share. */
export class Queue {
  constructor(
    private readonly db: Database,
    private readonly channel: string,
  ) {}

  /** The hashes of people who are due a first attempt, or a further one, and are not leased. The longest due first. */
  async duePeople(attempt: 'first' | 'further'): Promise<string[]> {
    const now = Date.now();
    const rows = await this.db
      .selectFrom('notifications as n')
      .select('n.person_hash')
      .where('n.channel', '=', this.channel)
      .where('n.due_at', '<=', now)
      .where('n.retry', attempt === 'first' ? 'is' : 'is not', null)
      .where((where) =>
        where.not(
          where.exists(
            where
              .selectFrom('notification_leases as l')
              .select('l.holder')
              .whereRef('l.channel', '=', 'n.channel')
              .whereRef('l.person_hash', '=', 'n.person_hash')
              .where('l.ends_at', '>', now),
          ),
        ),
      )
      .orderBy('n.due_at')
      .limit(ROWS_PER_LOOK)
      .execute();
    return [...new Set(rows.map(({ person_hash }) => person_hash))];
  }

  /** A compare-and-set. It gives nothing if another replica was first. */
  lease(person_hash: string): Promise<Lease | undefined> {
    const now = Date.now();
    const taken = { holder: randomUUID(), ends_at: now + LEASE_MS };
    return this.db
      .insertInto('notification_leases')
      .values({ channel: this.channel, person_hash, ...taken })
      .onConflict((conflict) =>
        conflict
          .columns(['channel', 'person_hash'])
          .doUpdateSet(taken)
          .where('notification_leases.ends_at', '<=', now),
      )
      .returning(['person_hash', 'holder'])
      .executeTakeFirst();
  }

  /** The leased person's notifications, the soonest due first. */
  async under({ person_hash }: Lease, limit: number): Promise<Queued[]> {
    const rows = await this.db
      .selectFrom('notifications')
      .selectAll()
      .where('channel', '=', this.channel)
      .where('person_hash', '=', person_hash)
      .orderBy('due_at')
      .limit(limit)
      .execute();
    return rows.map(({ request_id: id, due_at: dueAt, retry }) => ({
      id,
      dueAt,
      retry: retry === null ? undefined : (JSON.parse(retry) as Retry),
    }));
  }

  /** A crash before this leaves the notifications queued, and they are sent again when the lease ends. */
  async settle(
    { person_hash, holder }: Lease,
    done: string[],
    later: Queued[],
    quietMs: number,
  ): Promise<void> {
    const { channel } = this;
    await this.db.transaction().execute(async (tx) => {
      if (done.length > 0)
        await tx
          .deleteFrom('notifications')
          .where('channel', '=', channel)
          .where('request_id', 'in', done)
          .execute();
      for (const { id, dueAt, retry } of later)
        await tx
          .updateTable('notifications')
          .set({ due_at: dueAt, retry: JSON.stringify(retry) })
          .where('channel', '=', channel)
          .where('request_id', '=', id)
          .execute();
      await tx
        .updateTable('notification_leases')
        .set({ ends_at: quietMs > 0 ? Date.now() + quietMs : 0 })
        .where('channel', '=', channel)
        .where('person_hash', '=', person_hash)
        .where('holder', '=', holder)
        .execute();
    });
  }

  async backlog(): Promise<{ count: number; oldestAt: number | null }> {
    const { count, oldestAt } = await this.db
      .selectFrom('notifications')
      .select(({ fn }) => [fn.countAll().as('count'), fn.min<number | null>('created_at').as('oldestAt')])
      .where('channel', '=', this.channel)
      .executeTakeFirstOrThrow();
    return { count: Number(count), oldestAt };
  }
}

/** Deletes leases that have ended, and what was left for a channel that is no longer set up. */
export async function deleteLeftovers(db: Database): Promise<void> {
  const now = Date.now();
  await db.deleteFrom('notification_leases').where('ends_at', '<=', now).execute();
  await db
    .deleteFrom('notifications')
    .where('created_at', '<', now - APPROVAL_LIMITS.expirySeconds * 1000)
    .execute();
}
