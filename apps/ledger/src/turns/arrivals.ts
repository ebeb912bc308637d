import { setImmediate as nextTurn } from 'node:timers/promises';

const MOST_TURNS = 128;

let connections = 0;

export const noteConnection = (): void => void connections++;

/**
 * The next turn of the event loop, or a later one while clients are connecting. Node.js accepts one connection in a
 * turn, so heavy work in every turn would leave a revoker waiting at the door.
 */
export async function afterArrivals(): Promise<void> {
  for (let turns = 0, seen = -1; seen !== connections && turns < MOST_TURNS; turns++) {
    seen = connections;
    await nextTurn();
  }
}
