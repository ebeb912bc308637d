import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Unavailable } from '#api';
import { Refusal } from '#hacp';
import { CallerCounts } from '#service';
import { listenTo, run, selectIn, slices } from '#sql';
import { Jobs } from '../jobs.js';
import { SETTINGS, type Settings } from '../settings.js';
import { DATABASE, type Database } from '../store/database.js';

const CHANNEL = 'hacp_approvals';
/** A notification's payload is limited to 8000 bytes. */
const IDS_PER_NOTIFICATION = 100;
const POLL_MS = 1000;

/** A wait for a request to end, or for a person's inbox to have another version than `since`. */
export interface Wait {
  kind: 'request' | 'inbox';
  /** The request's id, or the person. */
  key: string;
  since?: string;
  caller: string;
  seconds: number;
  signal?: AbortSignal;
}

type Waiter = Pick<Wait, 'since'> & { wake: () => void };

/** The calls that wait on this replica. Other replicas wake them by NOTIFY. One poll for them all catches what that loses. */
@Injectable()
export class Waiters implements OnModuleInit, OnModuleDestroy {
  readonly counts = { request: 0, inbox: 0 };
  private readonly waiting = {
    request: new Map<string, Set<Waiter>>(),
    inbox: new Map<string, Set<Waiter>>(),
  };
  private readonly byCaller = new CallerCounts();
  private readonly replica = crypto.randomUUID();
  private isClosing = false;
  private stopListening?: () => Promise<void>;

  constructor(
    @Inject(DATABASE) private readonly db: Database,
    @Inject(SETTINGS) private readonly settings: Settings,
    jobs: Jobs,
  ) {
    jobs.every('waiters', POLL_MS, () => this.poll());
  }

  async onModuleInit(): Promise<void> {
    const { store } = this.settings;
    if (store === undefined) return;
    this.stopListening = await listenTo(store, CHANNEL, (payload) => {
      // An identity has no control character, so a line is one value.
      const [replica, person = '', ...ids] = payload.split('\n');
      if (replica !== this.replica) this.wake(person, ids);
    });
  }

  async onModuleDestroy(): Promise<void> {
    this.isClosing = true;
    for (const byKey of Object.values(this.waiting)) byKey.forEach(wakeAll);
    await this.stopListening?.();
  }

  /** Waits until the time that `until` gives, which is asked again after each change. It gives 0 once the wait is over. */
  async wait(wait: Wait, until: () => Promise<number>): Promise<void> {
    const deadline = Date.now() + wait.seconds * 1000;
    const waiter: Waiter = { since: wait.since, wake: () => undefined };
    const leave = this.enter(wait, waiter);
    const wake = () => waiter.wake();
    wait.signal?.addEventListener('abort', wake);
    try {
      while (!this.isClosing && !wait.signal?.aborted && Date.now() < deadline) {
        // Armed before the look, so that a change between the two is not missed.
        const woken = new Promise<void>((resolve) => (waiter.wake = resolve));
        const ms = Math.min(deadline, await until()) - Date.now();
        if (ms <= 0) break;
        const timer = setTimeout(wake, ms);
        await woken;
        clearTimeout(timer);
      }
    } finally {
      wait.signal?.removeEventListener('abort', wake);
      leave();
    }
    wait.signal?.throwIfAborted();
  }

  wake(person: string, ids: string[]): void {
    wakeAll(this.waiting.inbox.get(person));
    for (const id of ids) wakeAll(this.waiting.request.get(id));
  }

  /** Postgres delivers it when the transaction commits. */
  async tellReplicas(tx: Database, person: string, ids: string[]): Promise<void> {
    if (this.settings.store === undefined) return;
    for (const some of slices(ids, IDS_PER_NOTIFICATION))
      await run(tx, 'select pg_notify($1, $2)', CHANNEL, [this.replica, person, ...some].join('\n'));
  }

  private enter({ kind, key, caller }: Wait, waiter: Waiter): () => void {
    if (this.isClosing) throw new Unavailable('SHUTTING_DOWN', 'the approvals service is shutting down');
    const { maxWaiting } = this.settings;
    const count = (step: number) => {
      this.counts[kind] += step;
      this.byCaller.add(caller, step);
    };
    // Agents and people are counted apart, and one caller gets only a part, so that nobody can lock the others out.
    if (this.counts[kind] >= maxWaiting || this.byCaller.of(caller) >= Math.ceil(maxWaiting / 5))
      throw new Refusal('OVERLOADED', 'too many calls are waiting: ask again with no wait');
    const others = this.waiting[kind].get(key) ?? new Set();
    this.waiting[kind].set(key, others.add(waiter));
    count(1);
    return () => {
      others.delete(waiter);
      if (others.size === 0) this.waiting[kind].delete(key);
      count(-1);
    };
  }

  private async poll(): Promise<void> {
    const { request, inbox } = this.waiting;
    const ended = await selectIn<{ id: string }>(
      this.db,
      (ids) => `select id from requests where id in ${ids} and state <> 'PENDING'`,
      [...request.keys()],
    );
    for (const { id } of ended) wakeAll(request.get(id));
    const versions = await selectIn<{ person: string; version: number }>(
      this.db,
      (people) => `select person, version from inboxes where person in ${people}`,
      [...inbox.keys()],
    );
    for (const { person, version } of versions)
      for (const { since, wake } of inbox.get(person) ?? []) if (since !== String(version)) wake();
  }
}

const wakeAll = (waiters?: Set<Waiter>): void => waiters?.forEach(({ wake }) => wake());
