import { setTimeout as sleep } from 'node:timers/promises';
import { readBookmark, Stores } from '#storage';
import { Lease } from '../../apps/ledger/src/core/project/lease.js';
import { runSubscription } from '../../apps/ledger/src/core/project/subscription.js';
import { newPlace } from '../support/ledger.js';
import { atEnd, eventually } from '../support/processes.js';

const TERM_MS = 1000;
const { LEDGER_DATA_DIR: dataDir, LEDGER_EVENT_STORE_URL: eventStoreUrl } = await newPlace();
const stores = await Stores.open({ dataDir, eventStoreUrl });
atEnd(() => stores.close());

/** A replica whose subscription counts, and notes each step in `steps`. */
function replica(name, id, steps) {
  const stopping = new AbortController();
  async function* follow(cursor, signal) {
    for (let n = cursor; !signal.aborted; await sleep(20)) {
      steps.push([id, n]);
      yield ++n;
    }
  }
  const done = runSubscription(stores.state, { name, start: 0, follow }, TERM_MS, stopping.signal);
  return { stop: () => (stopping.abort(), done) };
}

test('one replica runs it at a time, and the next goes on from its cursor', async () => {
  const steps = [];
  const replicas = [0, 1, 2].map((id) => replica('count', id, steps));
  await sleep(1.5 * TERM_MS);
  const holders = () => [...new Set(steps.map(([id]) => id))];
  expect(holders()).toHaveLength(1);
  await replicas[holders()[0]].stop();
  await eventually(() => expect(holders()).toHaveLength(2));
  await Promise.all(replicas.map(({ stop }) => stop()));
  expect(steps.map(([, n]) => n)).toEqual([...steps.keys()]);
});

test('a holder that stalls loses its lease, and cannot move the cursor afterwards', async () => {
  const stalled = new Lease(stores.state, 'stall', TERM_MS);
  await stalled.acquire(new AbortController().signal);
  expect(await stalled.saveCursor(7)).toBe(true);

  const steps = [];
  const next = replica('stall', 'next', steps);
  await eventually(() => expect(steps[0]).toEqual(['next', 7]));
  expect(await stalled.saveCursor(0)).toBe(false);
  await stalled.release();
  await next.stop();
  expect(await readBookmark(stores.state, 'stall')).toBe(7 + steps.length);
});

test('a failure is thrown, keeps the last cursor, and frees the lease', async () => {
  async function* follow() {
    yield 1;
    throw new Error('broken');
  }
  const { signal } = new AbortController();
  await expect(
    runSubscription(stores.state, { name: 'fail', start: 0, follow }, TERM_MS, signal),
  ).rejects.toThrow('broken');
  expect(await readBookmark(stores.state, 'fail')).toBe(1);
  expect(await stores.state.selectFrom('leases').selectAll().where('name', '=', 'fail').execute()).toEqual(
    [],
  );
});
