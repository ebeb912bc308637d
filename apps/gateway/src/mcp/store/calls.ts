import { digestOf, type ActionEnvelope } from '#hacp';
import type { Database, Tables } from './database.js';

const PURGE_EVERY_MS = 60_000;
/** A call that was never dispatched, and never sent again, is forgotten long after any review of it has expired. */
const ABANDONED_MS = 31 * 24 * 3600_000;

export interface StoredCall {
  key: string;
  actionDigest: string;
  envelope: ActionEnvelope;
  reviewId?: string;
  dispatchedAt?: number;
  /** Absent until the call is settled. */
  endsAt?: number;
}

/** The audience and the action's type are left out, so that a change to the config cannot free a call of unknown outcome. */
export const callKeyOf = (agent: string, principal: string, tool: string, args: unknown): string =>
  digestOf([agent, principal, tool, args]);

/**
 * Gives each call one envelope at a time, for all replicas. The receiver runs an envelope at most once, so a call runs
 * at most once while its row stands. Every change names the envelope, so a late one cannot touch that envelope's successor.
 */
export class Calls {
  private purgedAt = 0;

  constructor(
    private readonly db: Database,
    private readonly audience: string,
    private readonly now: () => number = Date.now,
  ) {}

  /** The call's envelope at this audience or, failing that, one of unknown outcome at another. */
  async find(key: string): Promise<StoredCall | undefined> {
    const rows = await this.db
      .selectFrom('calls')
      .selectAll()
      .where('call_key', '=', key)
      .where((is) => is.or([is('ends_at', 'is', null), is('ends_at', '>', this.now())]))
      .execute();
    const row =
      rows.find(({ audience }) => audience === this.audience) ??
      rows.find(({ dispatched_at, ends_at }) => dispatched_at !== null && ends_at === null);
    return row && fromRow(row);
  }

  /** The calls that were dispatched and are not settled, oldest first. */
  async unsettled(limit: number, actionDigest?: string): Promise<StoredCall[]> {
    const rows = await this.db
      .selectFrom('calls')
      .selectAll()
      .where('ends_at', 'is', null)
      .where('dispatched_at', 'is not', null)
      .$if(actionDigest !== undefined, (query) => query.where('action_digest', '=', actionDigest ?? ''))
      .orderBy('created_at')
      .limit(limit)
      .execute();
    return rows.map(fromRow);
  }

  /** Gives nothing if the call has an envelope already. This one must then never be used. */
  async add(
    key: string,
    toolKey: string,
    envelope: ActionEnvelope,
    dispatchedAt?: number,
  ): Promise<StoredCall | undefined> {
    const now = this.now();
    await this.purge(now);
    const row = {
      call_key: key,
      audience: this.audience,
      tool_key: toolKey,
      action_digest: digestOf(envelope),
      envelope: JSON.stringify(envelope),
      review_id: null,
      dispatched_at: dispatchedAt ?? null,
      ends_at: null,
      created_at: now,
    };
    const added = await this.db
      .insertInto('calls')
      .values(row)
      .onConflict((conflict) =>
        conflict.columns(['call_key', 'audience']).doUpdateSet(row).where('calls.ends_at', '<=', now),
      )
      .returning('call_key')
      .executeTakeFirst();
    return added && fromRow(row);
  }

  /** False if the row is gone. The call may then have another envelope, so this one must not be dispatched. */
  async markDispatched(call: StoredCall): Promise<boolean> {
    const change = { dispatched_at: this.now(), ends_at: null };
    return (await this.update(call).set(change).returning('call_key').execute()).length > 0;
  }

  async markReviewed(call: StoredCall, reviewId: string): Promise<void> {
    await this.update(call).set({ review_id: reviewId }).execute();
  }

  /** The same call is a repeat for at most this much longer, so repeats do not prolong that. */
  async endIn(call: StoredCall, seconds: number): Promise<void> {
    const endsAt = this.now() + seconds * 1000;
    await this.update(call)
      .set({ ends_at: endsAt })
      .where((is) => is.or([is('ends_at', 'is', null), is('ends_at', '>', endsAt)]))
      .execute();
  }

  /** Lets the same call have a new envelope. Only for a call whose outcome is known. */
  async release(call: StoredCall): Promise<void> {
    await this.remove(call).execute();
  }

  /** The same, unless the envelope has been dispatched, as a racing caller may just have done. */
  async releaseUnlessDispatched(call: StoredCall): Promise<void> {
    await this.remove(call).where('dispatched_at', 'is', null).execute();
  }

  /** A tool's calls that were sent for review and have not run, newest first. */
  async underReview(toolKey: string, limit: number): Promise<StoredCall[]> {
    const rows = await this.db
      .selectFrom('calls')
      .selectAll()
      .where('ends_at', 'is', null)
      .where('tool_key', '=', toolKey)
      .where('review_id', 'is not', null)
      .where('dispatched_at', 'is', null)
      .orderBy('created_at', 'desc')
      .limit(limit)
      .execute();
    return rows.map(fromRow);
  }

  private update({ key, actionDigest }: StoredCall) {
    return this.db.updateTable('calls').where('call_key', '=', key).where('action_digest', '=', actionDigest);
  }

  private remove({ key, actionDigest }: StoredCall) {
    return this.db.deleteFrom('calls').where('call_key', '=', key).where('action_digest', '=', actionDigest);
  }

  private async purge(now: number): Promise<void> {
    if (now < this.purgedAt + PURGE_EVERY_MS) return;
    this.purgedAt = now;
    await this.db.deleteFrom('calls').where('ends_at', '<=', now).execute();
    await this.db
      .deleteFrom('calls')
      .where('ends_at', 'is', null)
      .where('created_at', '<', now - ABANDONED_MS)
      .where('dispatched_at', 'is', null)
      .execute();
  }
}

const fromRow = (row: Tables['calls']): StoredCall => ({
  key: row.call_key,
  actionDigest: row.action_digest,
  envelope: JSON.parse(row.envelope) as ActionEnvelope,
  reviewId: row.review_id ?? undefined,
  dispatchedAt: row.dispatched_at ?? undefined,
  endsAt: row.ends_at ?? undefined,
});
