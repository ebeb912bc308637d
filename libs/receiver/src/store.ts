import { sql, type Kysely } from 'kysely';
import { digestOf, type NonceStore } from '#hacp';
import { openDatabase, type Migrations } from '#storage';
import { GroupCommit } from './group-commit.js';
import type { OutboxItem, OutboxStore } from './outbox.js';

const PURGE_EVERY_MS = 60_000;
/** A nonce is kept this much longer than asked. The reference SDK asks for a minute less than it honours a Mandate. */
const MARGIN_MS = 5 * 60_000;

interface Tables {
  hacp_nonces: { digest: string; expires_at: number };
  hacp_outbox: OutboxItem & { due_at: number };
}

type NewItem = Pick<OutboxItem, 'digest' | 'json'> & { sortKey: string };

const MIGRATIONS: Migrations = {
  '001-receiver': ({ count }) => [
    sql`create table hacp_nonces (digest text primary key, expires_at ${count} not null)`,
    sql`create index hacp_nonces_expiry on hacp_nonces (expires_at)`,
    sql`create table hacp_outbox (digest text primary key, json text not null, attempts integer not null,
      refusal text, due_at ${count} not null)`,
    sql`create index hacp_outbox_due on hacp_outbox (due_at)`,
  ],
};

/**
 * A receiver's spent nonces and its outbox, in its own database. Any number of processes may share one. It is a
 * nonce store as the reference SDK defines it.
 *
 * @example
 * const store = await ReceiverStore.open('receiver.db'); // or 'postgres://…'
 */
export class ReceiverStore implements NonceStore, OutboxStore {
  private purgedAt = 0;
  private readonly nonces = new GroupCommit((rows: Tables['hacp_nonces'][]) => this.insertNonces(rows));
  private readonly outbox = new GroupCommit((items: NewItem[]) => this.insertItems(items));

  private constructor(private readonly db: Kysely<Tables>) {}

  static async open(fileOrUrl: string): Promise<ReceiverStore> {
    return new ReceiverStore(await openDatabase<Tables>(fileOrUrl, 'receiver', MIGRATIONS));
  }

  async consume(scope: string, nonce: string, expiresAt: Date): Promise<boolean> {
    const row = { digest: digestOf([scope, nonce]), expires_at: expiresAt.getTime() };
    // Checked here, or the database would refuse the other callers' rows with it.
    if (Number.isNaN(row.expires_at)) throw new RangeError('expiresAt is not a valid date');
    // If several callers in one group have the same new nonce, only the first finds it in the set.
    return (await this.nonces.add([row])).delete(row.digest);
  }

  async enqueue(items: readonly Pick<OutboxItem, 'digest' | 'json'>[]): Promise<void> {
    const [first] = items;
    if (!first) return;
    // Sorting by the first digest keeps one caller's items in order. It is the envelope's, which a replay would repeat.
    await this.outbox.add(items.map(({ digest, json }) => ({ digest, json, sortKey: first.digest })));
  }

  due(now: number, limit: number): Promise<OutboxItem[]> {
    return this.db
      .selectFrom('hacp_outbox')
      .selectAll()
      .where('due_at', '<=', now)
      .orderBy('due_at')
      .limit(limit)
      .execute();
  }

  async remove(digests: readonly string[]): Promise<void> {
    if (digests.length > 0) await this.db.deleteFrom('hacp_outbox').where('digest', 'in', digests).execute();
  }

  async postpone(digest: string, until: number, refusal: string): Promise<void> {
    const change = {
      due_at: until,
      refusal: refusal.replaceAll('\0', ' '),
      attempts: sql<number>`attempts + 1`,
    };
    await this.db.updateTable('hacp_outbox').set(change).where('digest', '=', digest).execute();
  }

  async close(): Promise<void> {
    await Promise.all([this.nonces.settled(), this.outbox.settled()]);
    await this.db.destroy();
  }

  /** Gives the digests that were not there before. */
  private async insertNonces(rows: Tables['hacp_nonces'][]): Promise<Set<string>> {
    const now = Date.now();
    if (now > this.purgedAt + PURGE_EVERY_MS) {
      this.purgedAt = now;
      await this.db
        .deleteFrom('hacp_nonces')
        .where('expires_at', '<', now - MARGIN_MS)
        .execute();
    }
    const inserted = await this.db
      .insertInto('hacp_nonces')
      .values(inLockOrder(rows, 'digest'))
      .onConflict((conflict) => conflict.doNothing())
      .returning('digest')
      .execute();
    return new Set(inserted.map(({ digest }) => digest));
  }

  private async insertItems(items: NewItem[]): Promise<void> {
    const rows = inLockOrder(items, 'sortKey').map(({ digest, json }) => ({
      digest,
      json,
      attempts: 0,
      refusal: null,
      due_at: 0,
    }));
    const insert = this.db
      .insertInto('hacp_outbox')
      .values(rows)
      .onConflict((conflict) => conflict.doNothing());
    await insert.execute().catch((error: Error) => {
      // Callers that share a record other than their first can still deadlock. Postgres then fails just one of them.
      if ((error.cause as { code?: string } | undefined)?.code !== DEADLOCK_DETECTED) throw error;
      return insert.execute();
    });
  }
}

const DEADLOCK_DETECTED = '40P01';

/** On Postgres, two processes that inserted the same keys in different orders could deadlock. Equal keys keep their order. */
const inLockOrder = <Key extends string, Row extends Record<Key, string>>(rows: Row[], key: Key): Row[] =>
  rows.toSorted((a, b) => Number(a[key] > b[key]) - Number(a[key] < b[key]));
