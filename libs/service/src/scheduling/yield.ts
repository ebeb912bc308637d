import { afterPendingConnections } from './connections.js';

const MS_PER_ITERATION = 2;
const STEPS_PER_ITERATION = 16;

const waiting: (() => void)[] = [];
let isScheduled = false;

/**
 * Long work awaits this between its steps. All such work together gets only a slice of each iteration of the event
 * loop, so that revocations and status are not kept waiting. It throws once `signal` is aborted.
 */
export async function yieldToRequests(signal?: AbortSignal): Promise<void> {
  await new Promise<void>((resolve) => {
    waiting.push(resolve);
    if (!isScheduled) scheduleSteps();
  });
  signal?.throwIfAborted();
}

function scheduleSteps(): void {
  isScheduled = waiting.length > 0;
  if (!isScheduled) return;
  let end: number | undefined;
  // Each step has an immediate of its own, so that it has run before the clock is read for the next one.
  for (let i = 0; i < Math.min(waiting.length, STEPS_PER_ITERATION); i++) {
    setImmediate(() => {
      if (performance.now() < (end ??= performance.now() + MS_PER_ITERATION)) waiting.shift()?.();
    });
  }
  setImmediate(() => void afterPendingConnections().then(scheduleSteps));
}
