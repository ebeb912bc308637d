import { setTimeout as sleep } from 'node:timers/promises';
import { afterPendingConnections } from './connections.js';

/** A step lasts as long as the rest of the event loop took before it, within these bounds. */
const [MIN_STEP_MS, MAX_STEP_MS] = [4, 10];
/** Work that gives way lets others have this many times its own step. */
const WAIT_FACTOR = 9;
/** A sleep of 1 ms that ends within this long shows that the event loop has nothing else to do. */
const IDLE_MS = 2.5;

/** Paces continuous background work. It gets the time that the event loop has to spare, and up to half of a busy one. */
export class BackgroundWork {
  /** While this is set, it gets only a tenth of a busy event loop. */
  givesWay = false;
  private resumedAt = performance.now();
  private stepMs = MIN_STEP_MS;

  constructor(private readonly signal: AbortSignal) {}

  /** Await this as often as you like. It throws once the signal is aborted. */
  readonly pause = async (): Promise<void> => {
    const pausedAt = performance.now();
    const worked = pausedAt - this.resumedAt;
    if (worked < this.stepMs) return;
    // Time spent waiting for a database looks like work, so it is capped.
    if (this.givesWay) await untilIdle(pausedAt + WAIT_FACTOR * Math.min(worked, 2 * MAX_STEP_MS));
    await afterPendingConnections();
    this.signal.throwIfAborted();
    this.resumedAt = performance.now();
    this.stepMs = this.givesWay
      ? MIN_STEP_MS
      : Math.min(MAX_STEP_MS, Math.max(MIN_STEP_MS, this.resumedAt - pausedAt));
  };
}

async function untilIdle(deadline: number): Promise<void> {
  for (
    let before = -Infinity, now = performance.now();
    now < deadline && now - before > IDLE_MS;
    now = performance.now()
  ) {
    before = now;
    await sleep(1);
  }
}
