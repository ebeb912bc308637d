import { afterArrivals } from './arrivals.js';

const MS_PER_TURN = 20;
const STEPS_PER_TURN = 16;

const waiting: (() => void)[] = [];
let planned = false;

/**
 * Long work awaits this between its steps. However much of it there is, it takes only a slice of each turn of the
 * event loop, so revocations and status are not kept waiting behind it.
 */
export function spareTime(): Promise<void> {
  return new Promise((resolve) => {
    waiting.push(resolve);
    if (!planned) planTurn();
  });
}

function planTurn(): void {
  planned = waiting.length > 0;
  if (!planned) return;
  let end: number | undefined;
  // An immediate for each step, so that one has run before the clock is read for the next.
  for (let i = 0; i < Math.min(waiting.length, STEPS_PER_TURN); i++) {
    setImmediate(() => {
      if (performance.now() < (end ??= performance.now() + MS_PER_TURN)) waiting.shift()?.();
    });
  }
  setImmediate(() => void afterArrivals().then(planTurn));
}
