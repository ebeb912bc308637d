import fc from 'fast-check';
import { draftOf, read, readLeaf } from './draft.js';
import { lookAlikesIn, spelled } from './look-alikes.js';
import { sliderOf } from './slider.js';

const SEEDED = { seed: 9, numRuns: 300 };
const finite = fc.double({ noNaN: true, noDefaultInfinity: true }).map((n) => n + 0);
const ALL = { type: 'CONTINUOUS', min: -Number.MAX_VALUE, max: Number.MAX_VALUE };

test('every number and every symbolic value can be typed, and is read back exactly', () => {
  const isReadBack = (leaf) => (value) => expect(readLeaf(leaf, draftOf(leaf, value))).toEqual({ value });
  fc.assert(fc.property(finite, isReadBack(ALL)), SEEDED);
  const text = fc.string({ unit: 'binary' });
  fc.assert(
    fc.property(
      fc.oneof(text, fc.array(text), fc.record({ a: text, b: finite })),
      isReadBack({ type: 'SYMBOLIC' }),
    ),
    SEEDED,
  );
});

test.each([
  ['0,5', 0.5],
  ['−2', -2],
  ['1.000', 1],
  ['1 000', 1000],
  ['2E3', 2000],
])('%j is read as %d', (text, value) => expect(readLeaf(ALL, { text })).toEqual({ value }));

test.each(['', ' ', '1,000', '0x10', 'Infinity', '1e999', '--1', '5 kg'])('%j is no answer', (text) =>
  expect(readLeaf(ALL, { text }).fault).toBeDefined(),
);

test.each(['1', 'null', 'true', '{"a":1,"a":2}', '{'])('the JSON %s is no symbolic answer', (text) =>
  expect(readLeaf({ type: 'SYMBOLIC' }, { text, isJson: true }).fault).toBeDefined(),
);

test('a default that is the empty option is chosen', () =>
  expect(read({ type: 'DISCRETE', options: ['', 'a'], value: '' }, new Map())).toEqual({ value: '' }));

test('a slider stays within any range, and its ends are the exact bounds', () => {
  const step = fc.option(fc.double({ min: Number.MIN_VALUE, noNaN: true, noDefaultInfinity: true }));
  fc.assert(
    fc.property(finite, finite, step, fc.nat(1001), (a, b, step, position) => {
      const [min, max] = [Math.min(a, b), Math.max(a, b)];
      const { last, valueAt } = sliderOf({ min, max, step });
      expect([valueAt(0), valueAt(last)]).toEqual([min, max]);
      expect(last).toBeLessThanOrEqual(2000);
      expect(valueAt(position) >= min && valueAt(position) <= max).toBe(true);
    }),
    SEEDED,
  );
});

test("a slider's steps have no rounding noise", () => {
  const { last, valueAt, positionOf } = sliderOf({ min: -0.3, max: 0.4, step: 0.1 });
  expect(Array.from({ length: last + 1 }, (_, i) => valueAt(i))).toEqual([
    -0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4,
  ]);
  expect(positionOf(0.3)).toBe(6);
});

test.each([
  ['a b', 'a  b'],
  ['é', 'e\u0301'],
  ['Ian', 'lan'],
  ['a\u202e', 'a\\u{202e}'],
  ['', ' '],
  ['a', 'a\ufe0f'],
  ['pay', '\u0440ay'],
])('%j and %j are told apart', (first, second) => {
  expect(lookAlikesIn([first, second, 'something else']).has(second)).toBe(true);
  expect(spelled(first)).not.toBe(spelled(second));
});

test.each([[['да', 'нет']], [['是', '否']], [['yes', 'no', 'no']]])('%j need no spelling', (options) =>
  expect(lookAlikesIn(options).size).toBe(0),
);
