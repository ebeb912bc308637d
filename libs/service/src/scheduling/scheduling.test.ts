import { setImmediate as nextTurn } from 'node:timers/promises';
import { coalesce } from './coalesce.js';
import { yieldToRequests } from './yield.js';

test('callers are grouped by key and up to a size, and none joins work that has begun', async () => {
  const calls = [];
  let late;
  const double = coalesce(
    async (inputs, key) => {
      calls.push([key, ...inputs]);
      late ??= double('b', 5);
      return inputs.map((n) => 2 * n);
    },
    { max: 2 },
  );
  expect(await Promise.all([double('b', 1), double('a', 2), double('a', 3), double('a', 4)])).toEqual([
    2, 4, 6, 8,
  ]);
  expect(await late).toBe(10);
  expect(calls).toEqual([
    ['b', 1],
    ['a', 2, 3],
    ['a', 4],
    ['b', 5],
  ]);
});

test('a crowd of long jobs runs in order, and lets other work in between', async () => {
  const order = [];
  const jobs = Array.from({ length: 100 }, (_, n) => yieldToRequests().then(() => order.push(n)));
  await nextTurn();
  expect(order.length).toBeLessThan(20);
  await Promise.all(jobs);
  expect(order).toEqual([...jobs.keys()]);
});

test('long work ends at its next step once it is aborted', async () => {
  await expect(yieldToRequests(AbortSignal.abort(new Error('gone')))).rejects.toThrow('gone');
});
