import { EventEmitter } from 'node:events';
import { Inject, Injectable } from '@nestjs/common';
import { notFound } from '#api';
import { isSqlite, run } from '#sql';
import { expire, isDue, type StoredRequest, type Transition } from '../lifecycle/index.js';
import { Notifications } from '../notify/index.js';
import { DATABASE, type Database } from '../store/database.js';
import type { RequestRow } from '../store/request-tables.js';
import { InboxTransaction } from './inbox-transaction.js';
import { fromRow } from './rows.js';
import { Waiters } from './waiters.js';

/** Whose a request must be. Anyone else's is not found. */
export type Owner = Partial<Pick<StoredRequest, 'agent' | 'person'>>;

/** Keeps the requests. Every change is made under its person's lock, on the state that is read under that lock. */
@Injectable()
export class Requests extends EventEmitter<{ committed: [InboxTransaction] }> {
  private readonly needsLocks: boolean;

  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly waiters: Waiters,
    private readonly notifications: Notifications,
  ) {
    super();
    this.needsLocks = !isSqlite(db);
  }

  /** The request as it is now. One whose time has run out is expired first, whether or not the sweeper has come by. */
  async find(id: string, owner: Owner): Promise<StoredRequest> {
    const request = await load(this.db, id, owner);
    return isDue(request, Date.now()) ? this.change(id, request.person, () => undefined) : request;
  }

  /** Applies what `decide` makes of the request. If it throws, nothing is changed. */
  async change(
    id: string,
    person: string,
    decide: (request: StoredRequest, now: number) => Transition | undefined,
  ): Promise<StoredRequest> {
    const changed = await this.transaction({ person }, async (tx) => {
      const request = await load(tx.db, id, { person });
      if (!isDue(request, tx.now)) return tx.apply(request, decide(request, tx.now));
      // The expiry is committed alone, so that the refusal of a late answer does not roll it back.
      await tx.apply(request, expire(request, tx.now));
      return undefined;
    });
    return changed ?? this.change(id, person, decide);
  }

  /** With `agent`, it locks that agent's limits too. That lock always comes first, so none can deadlock. */
  async transaction<T>(
    { person, agent }: Owner & { person: string },
    work: (tx: InboxTransaction) => Promise<T>,
  ): Promise<T> {
    const [tx, result] = await this.db.transaction().execute(async (db) => {
      if (agent !== undefined && this.needsLocks) await run(db, LOCK_AGENT, agent);
      const { rows } = await run<{ version: number }>(db, this.needsLocks ? LOCK_INBOX : VERSION, person);
      const version = rows[0]?.version ?? 0;
      const tx = new InboxTransaction(db, person, version);
      const result = await work(tx);
      for (const [id, state] of tx.changed)
        if (state === 'PENDING') await this.notifications.add(db, { id, person });
      if (tx.changed.size > 0) {
        await run(db, SET_VERSION, person, version + 1);
        await this.waiters.tellReplicas(db, person, [...tx.changed.keys()]);
      }
      return [tx, result] as const;
    });
    if (tx.changed.size > 0) this.waiters.wake(person, [...tx.changed.keys()]);
    this.emit('committed', tx);
    return result;
  }

  async inboxVersion(person: string): Promise<string> {
    return String((await run<{ version: number }>(this.db, VERSION, person)).rows[0]?.version ?? 0);
  }
}

const VERSION = 'select version from inboxes where person = $1';
const SET_VERSION = `insert into inboxes (person, version) values ($1, $2)
  on conflict (person) do update set version = excluded.version`;
const LOCK_INBOX = `insert into inboxes (person, version) values ($1, 0)
  on conflict (person) do update set version = inboxes.version returning version`;
const LOCK_AGENT =
  'insert into agents (agent) values ($1) on conflict (agent) do update set agent = excluded.agent';

export async function load(db: Database, id: string, { agent, person }: Owner): Promise<StoredRequest> {
  const isId = /^\w{1,64}$/.test(id);
  const [row] = isId ? (await run<RequestRow>(db, 'select * from requests where id = $1', id)).rows : [];
  if (!row || (agent ?? row.agent) !== row.agent || (person ?? row.person) !== row.person)
    throw notFound('that request');
  return fromRow(row);
}
