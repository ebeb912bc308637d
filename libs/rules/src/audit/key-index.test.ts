import fc from 'fast-check';
import { KeyIndex } from './key-index.js';

test('it finds what an array finds, through growth and truncation', () => {
  const keys = ['', '=', '"\\ud800"', '\ud800', '\udc00', '\ufffd', '😀'];
  const step = fc.record({ add: fc.nat(700), spread: fc.integer({ min: 1, max: 900 }), keep: fc.nat(900) });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 3 }), (steps) => {
      const [index, model] = [new KeyIndex(), []];
      for (const { add, spread, keep } of steps) {
        const added = Array.from({ length: add }, (_, n) => keys[n % spread] ?? `key ${n % spread}`);
        expect(added.map((key) => index.add(key))).toEqual(added.map((key) => model.push(key) - 1));
        index.truncate(keep);
        model.splice(keep);
        const asked = [...keys, 'absent', ...added.slice(-20)];
        expect(asked.map((key) => index.positionsOf(key))).toEqual(
          asked.map((key) => model.flatMap((each, position) => (each === key ? [position] : []))),
        );
      }
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('each of many keys is new exactly once', () => {
  const index = new KeyIndex();
  const countNew = () =>
    Array.from({ length: 10_000 }, (_, n) => index.addIfNew(`${n}`)).filter(Boolean).length;
  expect([countNew(), countNew(), index.size]).toEqual([10_000, 0, 10_000]);
});
