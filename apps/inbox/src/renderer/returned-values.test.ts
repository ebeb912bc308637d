import { draftsFrom } from './returned-values.js';

const [x, note] = [{ type: 'CONTINUOUS', min: 0, max: 10, value: 1 }, { type: 'SYMBOLIC' }];
const shape = {
  type: 'COMPOSITE',
  fields: [
    { key: 'x', shape: x },
    { key: 'note', shape: note },
  ],
};

test('a renderer may fill some fields and leave others', () =>
  expect(draftsFrom({ x: 2.5 }, shape, () => false)).toEqual([[x, { text: '2.5' }]]));

const doubled = Array.from({ length: 40 }).reduce((inner) => [inner, inner], []);

test.each([
  ['a value out of range', { note: 'fine', x: 11 }, /from 0 to 10/],
  ['an unknown field', JSON.parse('{"__proto__": 1}'), /no field/],
  ['no object', [['x', 1]], /expected an object/],
  ['a Map', { note: new Map() }, /not JSON/],
  ['NaN', { note: [NaN] }, /not JSON/],
  ['nothing', undefined, /not JSON/],
  ['a small message that unfolds into a huge value', { note: doubled }, /too large/],
])('%s is refused', (_, posted, why) => expect(() => draftsFrom(posted, shape, () => false)).toThrow(why));

test('what is offered cannot be changed', () => {
  expect(draftsFrom({ x: 1 }, shape, () => true)).toEqual([]);
  expect(() => draftsFrom({ x: 2 }, shape, () => true)).toThrow(/cannot be changed/);
});
