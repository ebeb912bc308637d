import { scopeFault, delegationFaults } from '#hacp';
import { addTally, chargeOf, EMPTY_TALLY, passedTotals, refundOf, subtractTally, usageOf } from './budget.js';

const usd = (value) => ({ currency: 'USD', value });
const envelopeOf = (parameters) => ({
  action: { type: 'order.place', target: 'https://shop.example', parameters },
});
const sumOf = (constraints, ...all) =>
  all.map((parameters) => chargeOf(constraints, envelopeOf(parameters))).reduce(addTally, EMPTY_TALLY);

test('sums are exact, and a limit may be reached but not passed', () => {
  const constraints = { maxTotalAmount: usd('0.30'), maxTotalQuantity: 100, maxUses: 2 };
  const orders = [
    { amount: usd(0.1), quantity: 60 },
    { amount: usd('0.2'), quantity: '39.5' },
  ];
  const used = sumOf(constraints, ...orders);
  expect(passedTotals(constraints, used)).toEqual([]);
  expect(usageOf(constraints, used)).toEqual({
    limits: constraints,
    used: { amount: usd('0.30'), quantity: 99.5, uses: 2 },
    left: { amount: usd('0.00'), quantity: 0.5, uses: 0 },
  });
  const more = sumOf(constraints, ...orders, { amount: usd(`0.${'0'.repeat(29)}1`), quantity: 0.5 });
  expect(passedTotals(constraints, more)).toEqual(['maxTotalAmount', 'maxUses']);
});

test.each([
  [{ maxTotalAmount: usd('5') }, {}],
  [{ maxTotalAmount: usd('5') }, { amount: { currency: 'EUR', value: '1' } }],
  [{ maxTotalAmount: usd('5') }, { amount: usd('-1') }],
  [{ maxTotalAmount: usd('5') }, { maxTotalAmount: usd('5') }],
  [{ maxTotalAmount: 'plenty' }, { amount: usd('1') }],
  [{ maxTotalQuantity: 5 }, { quantity: '1e0' }],
  [{ maxUses: 1.5 }, {}],
])('under %j, an action with %j cannot be counted and is denied', (constraints, parameters) => {
  expect(verdictOf(constraints, parameters, { countsTotals: true })).toBe('DENY');
});

function verdictOf(constraints, parameters, options) {
  const [decision, leaf] = [
    { intent: { type: 'order.place' } },
    { permissions: ['order.place'], constraints },
  ];
  return scopeFault(decision, leaf, envelopeOf(parameters), { now: 0 }, 'strict', options)?.verdict;
}

test('a parameter of the same name does not satisfy a total', () => {
  expect(verdictOf({ maxUses: 3 }, { maxUses: 3 })).toBe('REVIEW');
  expect(verdictOf({ maxUses: 3 }, { maxUses: 3 }, { countsTotals: true })).toBeUndefined();
});

test.each(['strict', 'reference', 'domain'])(
  'by the %s rules a child may lower a total, and no more',
  (profile) => {
    const parent = { maxTotalAmount: usd('10'), maxTotalQuantity: 5, maxUses: 3 };
    const decision = { type: 'decision', principal: { id: 'a' }, intent: {}, constraints: parent };
    const faultsOf = (changes) =>
      delegationFaults(
        { issuer: 'a', permissions: [], constraints: { ...parent, ...changes } },
        decision,
        profile,
      );
    expect(faultsOf({ maxTotalAmount: usd('9.99'), maxTotalQuantity: 4, maxUses: 0 })).toEqual([]);
    for (const wider of [
      { maxTotalAmount: usd('10.01') },
      { maxTotalAmount: { currency: 'EUR', value: '1' } },
      { maxUses: 4 },
    ])
      expect(faultsOf(wider)).toEqual(['ROOT_CONSTRAINT_ESCALATION']);
  },
);

test.each([
  [{ result: 'FAILED' }, '0.00', 0],
  [{ result: 'SUCCEEDED' }, '10.00', 1],
  [{ result: 'SUCCEEDED', amount: usd('7.5') }, '7.50', 1],
  [{ result: 'SUCCEEDED', amount: usd('11') }, '10.00', 1],
  [{ result: 'SUCCEEDED', amount: { currency: 'EUR', value: '1' } }, '10.00', 1],
  [{ result: 'UNKNOWN', amount: usd('1') }, '10.00', 1],
])('the outcome %j leaves %s used', (outcome, value, uses) => {
  const [constraints, envelope] = [{ maxTotalAmount: usd('50') }, envelopeOf({ amount: usd('10') })];
  const used = subtractTally(chargeOf(constraints, envelope), refundOf(constraints, envelope, outcome));
  expect(usageOf(constraints, used).used).toEqual({ amount: usd(value), quantity: 0, uses });
});
