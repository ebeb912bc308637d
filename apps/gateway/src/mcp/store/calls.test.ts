import { join } from 'node:path';
import { tempDir } from '../../../../../test/support/processes.js';
import { Calls } from './calls.js';
import { openMcpDatabase } from './database.js';

const YEAR_MS = 365 * 24 * 3600_000;
let db, calls, now;

beforeEach(async () => {
  now = Date.now();
  db = await openMcpDatabase(join(tempDir(), 'gateway.db'));
  calls = new Calls(db, 'https://shop.example', () => now);
});
afterEach(() => db.destroy());

const add = (id, key = 'call') => calls.add(key, 'tool', { id });

test('a call has one envelope until its window ends, and repeats do not prolong that', async () => {
  const first = await add('first');
  expect(await add('second')).toBeUndefined();
  await calls.endIn(first, 10);
  now += 9999;
  await calls.endIn(first, 10);
  expect([await add('second'), (await calls.find('call')).envelope]).toEqual([undefined, { id: 'first' }]);
  now += 1;
  expect(await calls.find('call')).toBeUndefined();
  expect(await add('second')).toMatchObject({ envelope: { id: 'second' } });
});

test('of a dispatch and a release that race, only one wins', async () => {
  const released = await add('released');
  await calls.releaseUnlessDispatched(released);
  const dispatched = await add('dispatched');
  expect([await calls.markDispatched(released), await calls.markDispatched(dispatched)]).toEqual([
    false,
    true,
  ]);
  await calls.releaseUnlessDispatched(dispatched);
  await calls.release(released);
  expect(await calls.find('call')).toMatchObject({ envelope: { id: 'dispatched' } });
});

test('a purge takes what has ended or was abandoned, and never an unknown outcome', async () => {
  await calls.markDispatched(await add('unknown', 'unknown'));
  await calls.endIn(await add('ended', 'ended'), 1);
  await add('abandoned', 'abandoned');
  now += YEAR_MS;
  await add('new', 'new');
  const rows = await db.selectFrom('calls').select('call_key').orderBy('call_key').execute();
  expect(rows.map((row) => row.call_key)).toEqual(['new', 'unknown']);
});
