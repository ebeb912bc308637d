import { join } from 'node:path';
import { atEnd, tempDir } from '../../../test/support/processes.js';
import { GroupCommit } from './group-commit.js';
import { ReceiverStore } from './store.js';

const later = new Date(Date.now() + 60_000);

async function open(file = join(tempDir(), 'receiver.db')) {
  const store = await ReceiverStore.open(file);
  atEnd(() => store.close());
  return store;
}

test('of callers who spend one nonce at the same time, exactly one succeeds', async () => {
  const store = await open();
  expect(await store.consume('scope', 'old', later)).toBe(true);
  const nonces = ['a', 'old', 'a', 'b', 'a'];
  const results = await Promise.all(nonces.map((nonce) => store.consume('scope', nonce, later)));
  expect(results).toEqual([true, false, false, true, false]);
});

test('that holds across groups too', async () => {
  const store = await open();
  const spend = (_, i) => store.consume('scope', `${i % 700}`, later);
  expect((await Promise.all(Array.from({ length: 2500 }, spend))).filter(Boolean)).toHaveLength(700);
});

test("one caller's invalid date does not fail the others", async () => {
  const store = await open();
  const results = await Promise.allSettled([
    store.consume('s', 'a', new Date(NaN)),
    store.consume('s', 'b', later),
  ]);
  expect(results).toMatchObject([{ status: 'rejected' }, { value: true }]);
});

test("closing waits for writes that have begun, and a caller's items keep their order", async () => {
  const file = join(tempDir(), 'receiver.db');
  const store = await ReceiverStore.open(file);
  const items = ['z', 'a'].map((digest) => ({ digest, json: '{}' }));
  await Promise.all([store.enqueue(items), store.enqueue(items), store.close()]);
  expect(await (await open(file)).due(Date.now(), 10)).toMatchObject(items);
});

test('a failed write fails everyone in its group, and nobody after', async () => {
  const groups = [];
  const commit = new GroupCommit(async (rows) => {
    if (groups.push(rows) === 1) throw new Error('the disk is full');
  });
  const results = await Promise.allSettled([commit.add([1, 2]), commit.add([3])]);
  await commit.add([4]);
  expect([results.map(({ status }) => status), groups]).toEqual([
    ['rejected', 'rejected'],
    [[1, 2, 3], [4]],
  ]);
});
