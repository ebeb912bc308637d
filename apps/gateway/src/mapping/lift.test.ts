import { usd } from '../../../../test/support/cast.js';
import { lift } from './lift.js';
import { mappingPolicy } from './policy.js';

const TOTAL = { action: 'buy', amount: { value: '/order/unit_price', currency: 'USD' } };
const order = (unit_price, more) => ({ order: { unit_price, ...more } });
const outcomeOf = (mapping, source) => {
  try {
    return lift(mapping, source);
  } catch (error) {
    return error.reasonCode;
  }
};

test.each([
  [TOTAL, order(12.5), { amount: usd('12.5') }],
  [TOTAL, order('0.10', { currency: 'usd' }), { amount: usd('0.10') }],
  [{ amount: { value: '/a', currency: '/c', decimals: 2 } }, { a: 1999, c: 'usd' }, { amount: usd('19.99') }],
  [{ amount: { value: '/a', currency: 'USD', decimals: 2 } }, { a: 19.99 }, 'PARAMETER_MALFORMED:amount'],
  [
    { amount: { value: '/a', currency: '/c', decimals: 2 } },
    { a: 9000, c: 'jpy' },
    'PARAMETER_AMBIGUOUS:amount',
  ],
  [
    { amount: { value: '/a', currency: '/c', decimals: 2 } },
    { a: 9000, c: 'KWD' },
    'PARAMETER_AMBIGUOUS:amount',
  ],
  [
    { amount: { value: '/a', currency: 'ISK', decimals: 2 } },
    { a: 900 },
    { amount: { currency: 'ISK', value: '9.00' } },
  ],
  [
    { amount: { value: '/a', currency: '/c', decimals: 6 } },
    { a: 9e6, c: 'JPY' },
    { amount: { currency: 'JPY', value: '9.00' } },
  ],
  [{ amount: { value: '9.90', currency: 'USD' }, quantity: '1' }, {}, { amount: usd('9.90'), quantity: 1 }],
  [
    { quantity: '/items/0/n', parameters: { a: '/x~1y', b: '/constructor' } },
    { items: [{ n: 3 }], 'x/y': [1] },
    { quantity: 3, a: [1] },
  ],
  [{ quantity: '/items/length' }, { items: [1] }, 'PARAMETER_MISSING:quantity'],
])('%j in %j', (mapping, source, expected) => expect(outcomeOf(mapping, source)).toEqual(expected));

test.each([
  -1,
  1e21,
  1e-7,
  '1e3',
  '0x10',
  '010',
  ' 1',
  '1,000',
  '1_000',
  '+1',
  '١٢',
  '',
  true,
  null,
  [1],
  {},
])('%j is no amount', (value) => expect(outcomeOf(TOTAL, order(value))).toBe('PARAMETER_MALFORMED:amount'));

test.each([
  ...[
    'Unit_Price',
    'unitPrice',
    'unit-price',
    'unit_price ',
    'unit_price\0x',
    'unİt_price',
    'ｕnit_price',
    'unit_price\ud800',
  ].map((name) => order(1, { [name]: 900 })),
  { ...order(1), ORDER: { unit_price: 900 } },
  { ...order(1), currencyCode: 'KWD' },
  order(1, { Currency: { code: 'KWD' } }),
])('some upstream would read another amount from %j', (source) => {
  expect(outcomeOf(TOTAL, source)).toBe('PARAMETER_AMBIGUOUS:amount');
});

const MAPPING = {
  action: 'buy',
  amount: { value: '/total', currency: '/ccy' },
  quantity: '/n',
  parameters: { seller: '/by' },
  reviewAbove: usd('100'),
};

test.each([
  [{}, {}, 'ALLOW'],
  [{ amount: undefined }, {}, 'PARAMETER_MISMATCH:amount'],
  [{ amount: { currency: 'JPY', value: '100' } }, {}, 'PARAMETER_MISMATCH:amount'],
  [{ quantity: '2.0' }, { maxQuantity: 5 }, 'ALLOW'],
  [{ quantity: 1 }, {}, 'PARAMETER_MISMATCH:quantity'],
  [{}, { maxTotalQuantity: 5 }, 'PARAMETER_MISMATCH:quantity'],
  [{ seller: 'a', by: 'b' }, {}, 'PARAMETER_MISMATCH:seller'],
  [{ seller: 'a' }, {}, 'PARAMETER_MISMATCH:seller'],
  [{ by: 'b' }, { seller: ['a'] }, 'PARAMETER_MISMATCH:seller'],
  [{ total: '100.01', amount: usd('100.01') }, {}, 'AMOUNT_ABOVE_REVIEW_THRESHOLD'],
  [{ ccy: 'EUR', total: 1, amount: { currency: 'EUR', value: '1' } }, {}, 'AMOUNT_ABOVE_REVIEW_THRESHOLD'],
])('an envelope with %j under %j: %s', (change, constraints, expected) => {
  const parameters = { total: 100, ccy: 'USD', n: 2, amount: usd('100.00'), ...change };
  const authority = {
    envelope: { action: { type: 'buy', parameters } },
    decision: { intent: {} },
    mandates: [{ constraints }],
  };
  const { verdict, reasonCodes = [verdict] } = mappingPolicy(MAPPING, {
    sourceOf: () => parameters,
  }).evaluate(authority);
  expect(reasonCodes).toEqual([expected]);
});
