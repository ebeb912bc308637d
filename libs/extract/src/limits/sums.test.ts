import { builtInExtractor } from '../index.js';

/** The amounts, items and actions, as "total/each". A question mark follows each value that is inferred. */
function sumsIn(communication, options) {
  const { constraints, fieldSources } = builtInExtractor(options).extract({ communication });
  const shown = (name) => {
    const source = fieldSources.find(({ path }) => path.replace(/\/value$/, '') === `/constraints/${name}`);
    return source
      ? `${constraints[name].value ?? constraints[name]}${source.basis === 'INFERRED' ? '?' : ''}`
      : '-';
  };
  return `$${shown('maxTotalAmount')}/${shown('maxAmount')} x${shown('maxTotalQuantity')}/${shown('maxQuantity')} n${shown('maxUses')}`
    .replace(/\$-\/-|x-\/-|n-/g, '')
    .trim()
    .replace(/ +/g, ' ');
}

test.each([
  // Totals.
  ['order 20 laptops, under 30,000', '$30000/30000 x20/20'],
  ['20 laptops for $30,000', '$30000/30000 x20/20'],
  ['a budget of $5,000', '$5000/5000?'],
  ['$5,000 in total', '$5000/5000?'],
  ['spend no more than $5,000 altogether', '$5000/5000?'],
  ['In total, spend at most $5,000', '$5000/5000?'],
  ['Total: $5,000', '$5000/5000?'],
  ['20 laptops altogether', 'x20/20?'],
  ['20 laptops from three suppliers, under $30,000 as per policy', '$30000/30000 x20/20'],
  ['a gift for each of the 4 kids', 'x4/4'],
  // Each action.
  ['under $500 per order', '$-/500'],
  ['$500 or less for each purchase', '$-/500'],
  ['$500/order', '$-/500'],
  ['$500 (per order)', '$-/500'],
  ['under $500, per order', '$-/500'],
  ['$500 at a time', '$-/500'],
  ['For each order, spend at most $500', '$-/500'],
  ['no single payment over $500', '$-/500'],
  ['a budget of $500 per order', '$-/500'],
  ['$500 in total per order', '$-/500'],
  ['$500 each', '$-/500?'],
  ['$500 apiece', '$-/500?'],
  ['5 laptops per order', 'x-/5'],
  // Both.
  ['$500 per order, $2,000 in total', '$2000/500'],
  ['$500 per order and $2,000 overall', '$2000/500'],
  ['$500 per order up to $2,000', '$2000?/500'],
  ['$2,000 in total with each order under $500', '$2000/500'],
  ['$5,000 per order, $2,000 in total', '$2000/2000?'],
  ['20 laptops under $30,000, at most 5 per order', '$30000?/30000 x20/5?'],
  ['pay the invoices, each under $500, total at most $5k', '$5000/500?'],
  ['you have $1,000, but no more than $100 on any one purchase', '$1000?/100'],
  // Actions.
  ['a one-time payment of $80', '$80?/80 n1'],
  ['at most 3 orders', 'n3'],
  ['3 orders, $500 each', '$-/500 n3'],
  ['3 orders each under $500', '$-/500 n3'],
  ['3 orders of 5 laptops each', 'x-/5 n3'],
  ['20 laptops in a single order', 'x20/20 n1'],
  ['order it once', 'n1'],
  ['pay $80 only once, by card', '$80?/80 n1'],
  ['no more than twice', 'n2'],
  ['do not order twice', 'n1?'],
  ['once a week', 'n1?'],
  ['3 orders a day', 'n3?'],
  ['buy it once the price drops', ''],
  ['buy it once a seat is free', ''],
  ['do it at once', ''],
  ['never twice the usual price', ''],
  // A unit price is no order's limit.
  ['20 laptops at $1,500 each', '$30000?/30000? x20/20'],
  ['20 laptops each under $1,500', '$30000?/30000? x20/20'],
  ['3 tickets, $19.99 a ticket', '$59.97?/59.97? x3/3'],
  ['20 laptops, $1,500 each, $25,000 in total', '$25000/25000? x20/20'],
  ['3 people, $100 per person', '$300?/300? x3/3'],
  // The words do not say, so it is the reading that spends least.
  ['under $600', '$600?/600'],
  ['20 laptops under $1,500', '$1500?/1500 x20/20'],
  ['$500 a month', '$500?/500?'],
  ['a monthly budget of $500', '$500?/500?'],
  ['$500 a month, $5,000 in total', '$5000/500?'],
  ['$500 per order, $2,000 a month', '$2000?/500?'],
  ['$60 a ticket', '$60?/60?'],
  ['20 laptops, under $30,000 per supplier', '$30000?/30000? x20/20'],
  ['20 laptops from Dell and HP, $15,000 each', '$15000?/15000? x20/20'],
  ['20 laptops from our suppliers, $15,000 each', '$15000?/15000? x20/20'],
  ['20 laptops under $30,000 including shipping for each', '$30000?/30000? x20/20'],
  ['the budget is $5,000 approve each purchase with me', '$5000?/5000?'],
  ['2 laptops for each office', 'x2?/2?'],
  ['the budget is $5,000, but spend only $500', '$500?/500?'],
  ['$500 in total, actually make it $200', '$200?/200?'],
  ['at least $100 in total, under $500 per order', '$-/500'],
])('%j gives %j', (text, sums) => expect(sumsIn(text)).toBe(sums));

test('for receivers that cannot reserve, it gives no total', () =>
  expect(sumsIn('20 laptops, under $30,000, in 3 orders', { totals: false })).toBe('$-/30000 x-/20'));

test('a quantity is never an exact parameter, which sub-agents could not split', () =>
  expect(
    builtInExtractor().extract({ communication: 'exactly 20 laptops' }).intent.parameters,
  ).toBeUndefined());
