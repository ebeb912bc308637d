import { setImmediate as nextIteration } from 'node:timers/promises';

const MAX_ITERATIONS = 128;

let connections = 0;

export const noteConnection = (): void => void connections++;

/**
 * Waits for the next iteration of the event loop, or a later one while clients are connecting. Node.js accepts one
 * connection in each iteration, so heavy work in every iteration would keep new clients waiting for a long time.
 */
export async function afterPendingConnections(): Promise<void> {
  for (let iterations = 0, seen = -1; seen !== connections && iterations < MAX_ITERATIONS; iterations++) {
    seen = connections;
    await nextIteration();
  }
}
