import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { run } from '#sql';
import type { State } from '#storage';

/**
 * The right to run one subscription. Its holder keeps changing a value in the state, and another replica takes over
 * once it has seen that value stand still for `termMs`. No replica relies on another's clock.
 */
export class Lease {
  private readonly holder = randomUUID();

  constructor(
    private readonly state: State,
    private readonly name: string,
    private readonly termMs: number,
  ) {}

  /** Waits until this replica holds the lease. False if `signal` was aborted first. */
  async acquire(signal: AbortSignal): Promise<boolean> {
    let seen: { renewal: string; at: number } | undefined;
    for (; !signal.aborted; await this.pause(signal)) {
      const [row] = (
        await run<{ renewal: string }>(this.state, 'select renewal from leases where name = $1', this.name)
      ).rows;
      if (row && row.renewal !== seen?.renewal) seen = { renewal: row.renewal, at: performance.now() };
      if (row && performance.now() - (seen?.at ?? 0) < this.termMs) continue;
      const take = `insert into leases values ($1, $2, $3) on conflict (name)
        do update set holder = excluded.holder, renewal = excluded.renewal where leases.renewal = $4`;
      if (await this.changes(take, this.name, this.holder, randomUUID(), row?.renewal ?? '')) return true;
    }
    return false;
  }

  /** Renews the lease until `signal` is aborted. It returns early if another replica has taken over. */
  async keep(signal: AbortSignal): Promise<void> {
    do await this.pause(signal);
    while (!signal.aborted && (await this.renew()));
  }

  /** False if another replica has taken over since `acquire`. */
  renew(): Promise<boolean> {
    const renew = 'update leases set renewal = $1 where name = $2 and holder = $3';
    return this.changes(renew, randomUUID(), this.name, this.holder);
  }

  /** Stores the subscription's cursor. False if the lease is lost, so that a stalled replica cannot move it back. */
  saveCursor(cursor: unknown): Promise<boolean> {
    const save = `insert into bookmarks select name, $1 from leases where name = $2 and holder = $3
      on conflict (name) do update set value = excluded.value`;
    return this.changes(save, JSON.stringify(cursor), this.name, this.holder);
  }

  async release(): Promise<void> {
    await run(this.state, 'delete from leases where name = $1 and holder = $2', this.name, this.holder);
  }

  private async changes(text: string, ...parameters: unknown[]): Promise<boolean> {
    return Boolean((await run(this.state, text, ...parameters)).numAffectedRows);
  }

  private pause(signal: AbortSignal): Promise<void> {
    return sleep(this.termMs / 4, undefined, { signal }).catch(() => undefined);
  }
}
