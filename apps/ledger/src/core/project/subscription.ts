import { readBookmark, type State } from '#storage';
import { Lease } from './lease.js';

/** Work that follows the log, on one replica at a time, and goes on where it stopped. */
export interface Subscription<Cursor> {
  /** Names its cursor and its lease, among all replicas. */
  name: string;
  /** The cursor before anything has been done. It must be JSON. */
  start: Cursor;
  /**
   * Works on from a cursor, and yields a new one after each step, until `signal` is aborted. A step whose cursor was
   * not stored is done again, perhaps by another replica, so delivery is at least once.
   */
  follow(cursor: Cursor, signal: AbortSignal): AsyncIterable<Cursor>;
}

/** Runs a subscription whenever this replica holds its lease, until it ends or `until` is aborted. A failure is thrown. */
export async function runSubscription<Cursor>(
  state: State,
  subscription: Subscription<Cursor>,
  termMs: number,
  until: AbortSignal,
): Promise<void> {
  const lease = new Lease(state, subscription.name, termMs);
  while (await lease.acquire(until)) {
    const ending = new AbortController();
    const signal = AbortSignal.any([until, ending.signal]);
    // A renewal that fails ends the work as a lost lease does. Acquiring it again then reports the cause.
    const keeping = lease
      .keep(signal)
      .catch(() => undefined)
      .then(() => ending.abort());
    try {
      const cursor = (await readBookmark<Cursor>(state, subscription.name)) ?? subscription.start;
      for await (const next of subscription.follow(cursor, signal)) {
        if (!(await lease.saveCursor(next))) ending.abort();
        if (signal.aborted) break;
      }
      if (!signal.aborted) return;
    } finally {
      ending.abort();
      await keeping;
      // If this fails, the lease runs out by itself.
      await lease.release().catch(() => undefined);
    }
  }
}
