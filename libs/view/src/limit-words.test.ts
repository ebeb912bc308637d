import { parseAmount } from '#hacp';
import { EMPTY_TALLY, usageOf } from '#rules';
import { usageInWords } from './limit-words.js';

const usd = (value) => ({ maxTotalAmount: { currency: 'USD', value } });
const spent = (constraints, used) =>
  usageOf(constraints, { ...EMPTY_TALLY, maxTotalAmount: parseAmount(used) });

test.each([
  ['30000', '12000.5', 'USD 12,000.50 of USD 30,000.00 used, USD 17,999.50 left', 'open', 0.4],
  ['0.3', '0.3', 'USD 0.30 of USD 0.30 used, nothing left', 'used up', 1],
  ['0', '0', 'USD 0.00 of USD 0.00 used, nothing left', 'used up', 1],
  ['100', '100.01', 'USD 100.01 of USD 100.00 used, USD 0.01 over the limit', 'passed', 1],
])('of %s, %s reads %j', (limit, used, text, state, share) =>
  expect(usageInWords(spent(usd(limit), used))).toMatchObject([{ label: 'Amount', text, state, share }]),
);

test('a sub-agent has no more room than the totals above it', () => {
  const [own, parent, root] = [spent(usd('500'), '100'), spent(usd('900'), '100'), spent(usd('1000'), '750')];
  expect(usageInWords(own, [parent])[0].text).toBe('USD 100.00 of USD 500.00 used, USD 400.00 left');
  expect(usageInWords(own, [root, parent, usageOf({}, EMPTY_TALLY)])[0].text).toBe(
    'USD 100.00 of USD 500.00 used, USD 250.00 left under a total further up',
  );
});

test('counts are grouped, and a limit that cannot be read has no line', () => {
  const used = { ...EMPTY_TALLY, maxTotalQuantity: parseAmount('1200.5'), maxUses: parseAmount(2) };
  const lines = usageInWords(usageOf({ maxTotalAmount: 'lots', maxTotalQuantity: 2000, maxUses: 3 }, used));
  expect(lines.map(({ label, text }) => `${label}: ${text}`)).toEqual([
    'Items: 1,200.5 of 2,000 used, 799.5 left',
    'Actions: 2 of 3 used, 1 left',
  ]);
});

test('a sum with more digits than any amount is still shown as passed', () => {
  const used = { ...EMPTY_TALLY, maxTotalAmount: 2n * parseAmount('9'.repeat(60)) };
  expect(usageInWords(usageOf(usd('5'), used))[0].state).toBe('passed');
});
