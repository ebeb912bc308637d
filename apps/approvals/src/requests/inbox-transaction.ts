import { tooLarge } from '#api';
import { canonicalJson, digestOf, parseJson } from '#hacp';
import type { LogEntry } from '#hcp';
import { LIMITS } from '#rules';
import { run } from '#sql';
import { randomName, type StoredRequest, type Transition } from '../lifecycle/index.js';
import type { Database } from '../store/database.js';
import { toRow } from './rows.js';

export type NewRequest = Pick<
  StoredRequest,
  'id' | 'type' | 'agent' | 'session' | 'repeat_digest' | 'conversation'
>;

type Logging = Pick<StoredRequest, 'id' | 'session' | 'logged_at'>;

/** A transaction that holds the lock on one person's requests. A request and its log entries are written together. */
export class InboxTransaction {
  /** Taken with the lock held, so that nothing is judged by a time from before the wait for it. */
  readonly now = Date.now();
  /** The requests that it changed, each with its new state if that is another. */
  readonly changed = new Map<string, StoredRequest['state'] | undefined>();
  hasLogged = false;

  constructor(
    readonly db: Database,
    readonly person: string,
    private readonly version: number,
  ) {}

  async insert(fresh: NewRequest, { set, entries }: Transition): Promise<StoredRequest> {
    const request = {
      ...fresh,
      person: this.person,
      listed: 1,
      position: this.version + 1,
      created_at: this.now,
      session_digest: digestOf(fresh.session),
      closed_at: set.state === 'PENDING' ? null : this.now,
      erased: 0,
      unrecorded: null,
      decision_id: null,
      mandate_id: null,
      content: null,
      under_review: null,
      review: null,
      chain_digest: null,
      ...set,
    } as StoredRequest;
    await this.db.insertInto('requests').values(toRow(request)).execute();
    await this.log({ ...request, logged_at: 0 }, entries);
    this.changed.set(request.id, request.state);
    return request;
  }

  /** `request` must have been read in this transaction. */
  async apply<Read extends Logging & Pick<StoredRequest, 'state'>>(
    request: Read,
    transition?: Transition,
  ): Promise<Read> {
    if (!transition) return request;
    const { entries, set: given } = transition;
    const newState = given.state === request.state ? undefined : given.state;
    const set = newState ? { ...given, closed_at: this.now } : given;
    await this.db.updateTable('requests').set(toRow(set)).where('id', '=', request.id).execute();
    await this.log(request, entries);
    this.changed.set(request.id, newState);
    return { ...request, ...set };
  }

  private async log({ id, session, logged_at }: Logging, entries: LogEntry[] = []): Promise<void> {
    for (const [i, entry] of entries.entries()) {
      // A request's first entry waits under the request's own id, which is how `isInLedger` finds it.
      const name = logged_at === 0 && i === 0 ? id : randomName();
      await run(
        this.db,
        `insert into outbox (id, session, entry, due_at, position)
          values ($1, $2, $3, $4, (select coalesce(max(position), 0) + 1 from outbox where session = $5))`,
        ...[name, session, admissible(entry), this.now, session],
      );
      this.hasLogged = true;
    }
  }
}

/** Whether the ledger has acknowledged a request's first entry, and so holds its session for the service. */
export const isInLedger = async (db: Database, { id, logged_at }: Logging): Promise<boolean> =>
  logged_at > 0 && (await run(db, 'select 1 from outbox where id = $1', id)).rows.length === 0;

/** What the ledger would refuse is refused here, while the sender can still hear of it. */
function admissible(entry: LogEntry): string {
  const json = canonicalJson(entry);
  if (Buffer.byteLength(json) > LIMITS.coopEntryBytes) throw tooLarge(LIMITS.coopEntryBytes);
  parseJson(json);
  return json;
}
