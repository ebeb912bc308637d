import { sql, type Kysely } from 'kysely';
import type { RotationStore } from '#client';
import type { NonceStore } from '#hacp';
import { openDatabase, rotationTable } from '#sql';
import { nonceDigestOf, type ActionStore } from './actions/stored-action.js';
import type { ErasedStore } from './erasures.js';
import { GroupCommit } from './group-commit.js';
import type { OutboxItem, OutboxStore } from './outbox.js';
import { ActionTable } from './tables/action-table.js';
import { ErasedRows } from './tables/erased-rows.js';
import {
  insertItems,
  insertNonces,
  NoncePurge,
  retryDeadlock,
  withSortKey,
  type NewItem,
} from './tables/inserts.js';
import { MIGRATIONS, type Tables } from './tables/schema.js';

/**
 * A receiver's spent nonces, its outbox and the state of its actions, in its own database. Any number of processes may
 * share one. It is a nonce store as the reference SDK defines it.
 *
 * @example
 * const store = await ReceiverStore.open('receiver.db'); // or 'postgres://…'
 */
export class ReceiverStore implements NonceStore, OutboxStore {
  /** These two are for `Receiver` alone. */
  readonly actions: ActionStore;
  readonly erased: ErasedStore;
  /** The rotations of the ledger's key that have been followed. `Receiver` has its client and its mirror use it. */
  readonly rotations: RotationStore;
  private readonly noncePurge: NoncePurge;
  private readonly nonces = new GroupCommit(async (rows: Tables['hacp_nonces'][]) => {
    await this.noncePurge.runIfDue();
    return insertNonces(this.db, rows);
  });
  private readonly outbox = new GroupCommit((items: NewItem[]) =>
    retryDeadlock(() => insertItems(this.db, items)),
  );

  private constructor(private readonly db: Kysely<Tables>) {
    this.noncePurge = new NoncePurge(db);
    this.rotations = rotationTable(db);
    this.actions = new ActionTable(db, this.noncePurge);
    this.erased = new ErasedRows(db);
  }

  static async open(fileOrUrl: string): Promise<ReceiverStore> {
    return new ReceiverStore(await openDatabase<Tables>(fileOrUrl, 'receiver', MIGRATIONS));
  }

  async consume(scope: string, nonce: string, expiresAt: Date): Promise<boolean> {
    const row = { digest: nonceDigestOf(scope, nonce), expires_at: expiresAt.getTime() };
    // Checked here, or the database would refuse the other callers' rows with it.
    if (Number.isNaN(row.expires_at)) throw new RangeError('expiresAt is not a valid date');
    // If several callers in one group have the same new nonce, only the first finds it in the set.
    return (await this.nonces.add([row])).delete(row.digest);
  }

  async enqueue(items: readonly Pick<OutboxItem, 'digest' | 'json'>[]): Promise<void> {
    if (items.length > 0) await this.outbox.add(withSortKey(items));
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

  /** How many records the ledger has yet to take, and how many of those it has refused. */
  async backlog(): Promise<{ waiting: number; refused: number }> {
    return this.db
      .selectFrom('hacp_outbox')
      .select(({ fn }) => [fn.countAll<number>().as('waiting'), fn.count<number>('refusal').as('refused')])
      .executeTakeFirstOrThrow();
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
    await Promise.all([this.nonces.settled(), this.outbox.settled(), this.actions.settled()]);
    await this.db.destroy();
  }
}
