import type { Settings } from '../options.js';
import { Periodic } from '../periodic.js';
import type { ActionStore, StoredAction } from './stored-action.js';

interface Lease {
  action: StoredAction;
  renewedAt: number;
  /** A write that failed, and is tried again until it is made. */
  unfinished?: () => Promise<unknown>;
}

/** The actions that this process is working on. Their leases are renewed, so that no other takes them for interrupted. */
export class Leases {
  private readonly held = new Set<Lease>();
  private readonly renewing: Periodic;
  private readonly retrying: Periodic;
  private readonly everyMs: number;

  constructor(
    private readonly store: ActionStore,
    private readonly settings: Settings,
  ) {
    this.everyMs = settings.leaseMs / 4;
    this.renewing = new Periodic(() => this.renew(), this.everyMs, settings.onError);
    this.retrying = new Periodic(() => this.retry(), this.everyMs, settings.onError);
  }

  /** When a lease that is taken now ends. */
  get end(): number {
    return Date.now() + this.settings.leaseMs;
  }

  /** Keeps an action's lease while `work` goes on. Work that is quick costs the store nothing. */
  async during<T>(action: StoredAction, work: () => Promise<T>): Promise<T> {
    const lease = { action, renewedAt: Date.now() };
    this.held.add(lease);
    try {
      return await work();
    } finally {
      this.held.delete(lease);
    }
  }

  /** Makes a write that only this process knows to be right. If that fails, it keeps the lease and goes on trying. */
  async persist(action: StoredAction, write: () => Promise<unknown>): Promise<void> {
    try {
      await write();
    } catch (error) {
      this.held.add({ action, renewedAt: 0, unfinished: write });
      this.settings.onError(error);
    }
  }

  /** Tries unfinished writes once more. What still fails is recovered as after a crash. */
  async stop(): Promise<void> {
    await Promise.all([this.renewing.stop(), this.retrying.stop()]);
    await this.retry().catch(this.settings.onError);
  }

  private async renew(): Promise<void> {
    const now = Date.now();
    const aging = [...this.held].filter(({ renewedAt }) => now - renewedAt >= this.everyMs);
    await Promise.all(aging.map(({ action }) => this.store.renew(action, this.end)));
    for (const lease of aging) lease.renewedAt = now;
  }

  private async retry(): Promise<void> {
    const attempts = [...this.held].map(async (lease) => {
      if (!lease.unfinished) return;
      await lease.unfinished();
      this.held.delete(lease);
    });
    for (const attempt of await Promise.allSettled(attempts))
      if (attempt.status === 'rejected') throw attempt.reason;
  }
}
