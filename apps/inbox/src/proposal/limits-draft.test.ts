import { changesIn, draftOf } from './limits-draft.js';

const terms = {
  constraints: { maxAmount: { currency: 'KWD', value: '1.250' }, maxQuantity: 20 },
  mandate: { audience: ['a', 'b'], notAfter: '2099-01-01T00:00:30.500Z', maxDelegationDepth: 1 },
};
const after = (typed, chosen) => changesIn({ ...draftOf(terms), ...typed }, terms, chosen);

test('a form that is left alone changes nothing, not even the seconds of its end', () =>
  expect(after({})).toEqual({ changes: undefined, faults: {} }));

test('an amount with two readings counts only once the person has picked one', () => {
  expect(after({ maxAmount: '1.125' }).changes).toBeUndefined();
  expect(after({ maxAmount: '1.125' }, { maxAmount: '1.125' }).changes).toEqual({
    constraints: { maxAmount: { currency: 'KWD', value: '1.125' } },
  });
});

test.each([
  { maxAmount: '25,000' },
  { maxAmount: '' },
  { maxAmount: '-5' },
  { maxAmount: '9'.repeat(61) },
  { maxAmountCurrency: '$' },
  { maxQuantity: '2.5' },
  { maxQuantity: '1.000' },
  { maxQuantity: '9007199254740993' },
  { notAfter: '' },
  { notAfter: '2001-01-01T00:00' },
])('%j is refused at its field', (typed) =>
  expect(Object.keys(after(typed).faults)).toEqual(Object.keys(typed)),
);

test('the audience can be narrowed and added to, but not emptied', () => {
  expect(after({ audience: ['b'], moreAudience: ' c, b ' }).changes).toEqual({
    mandate: { audience: ['b', 'c'] },
  });
  expect(after({ audience: [] }).faults).toHaveProperty('moreAudience');
});
