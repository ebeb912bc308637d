import { limitChange } from './limit-changes.js';

const terms = { constraints: { maxAmount: { currency: 'USD', value: '30000.00' } } };

test.each([
  ['amount', ' 25000 ', { constraints: { maxAmount: { currency: 'USD', value: '25000' } } }],
  ['amount', 'USD 25,000.00', { constraints: { maxAmount: { currency: 'USD', value: '25000.00' } } }],
  [
    'total-amount',
    '1.234,50 eur',
    { constraints: { maxTotalAmount: { currency: 'EUR', value: '1234.50' } } },
  ],
  [
    'audience',
    'https://a.example, https://b.example',
    { mandate: { audience: ['https://a.example', 'https://b.example'] } },
  ],
  ['until', '2999-01-01T00:00:00+02:00', { mandate: { notAfter: '2999-01-01T00:00:00+02:00' } }],
  ['deadline', '2999-01-01T00:00:00Z', { constraints: { notAfter: '2999-01-01T00:00:00Z' } }],
  ['depth', '0', { mandate: { maxDelegationDepth: 0 } }],
])('%s %j is read', (name, typed, changes) => {
  expect(limitChange(name, typed, terms)).toEqual(changes);
});

test.each([
  ['amount', '25,000', 'write 25000 or 25'],
  ['amount', '1.234', 'write 1234 or 1.2340'],
  ['amount', '-5', 'in digits'],
  ['amount', '30k', 'in digits'],
  ['quantity', '', 'whole number'],
  ['until', '2999-01-01', 'with a zone'],
  ['until', '0m', 'has passed'],
  ['depth', '9', 'maxDelegationDepth'],
])('%s %j is refused', (name, typed, why) => {
  expect(() => limitChange(name, typed, terms)).toThrow(why);
});

test('an amount needs a currency if the terms have none', () => {
  expect(() => limitChange('amount', '5', { constraints: {} })).toThrow('name the currency');
});
