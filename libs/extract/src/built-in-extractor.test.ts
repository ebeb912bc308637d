import fc from 'fast-check';
import { CheckedSource, ClaimedSource } from '#approvals';
import { parseAmount, Time } from '#hacp';
import { builtInExtractor, checkSources, unsupportedSources } from './index.js';

// A Tuesday.
const now = new Date('2027-01-05T10:00:00Z');

/** Each limit as text, with a question mark after each part that is inferred. */
function limitsIn(communication, options = {}) {
  const { constraints, fieldSources } = builtInExtractor({ now, ...options }).extract({ communication });
  const marked = (path, value) =>
    `${value}${fieldSources.find((source) => source.path === `/constraints/${path}`).basis === 'INFERRED' ? '?' : ''}`;
  const { maxAmount, maxQuantity, notAfter } = constraints;
  return {
    amount:
      maxAmount &&
      `${marked('maxAmount/value', maxAmount.value)} ${marked('maxAmount/currency', maxAmount.currency)}`,
    quantity: maxQuantity === undefined ? undefined : marked('maxQuantity', maxQuantity),
    deadline: notAfter && marked('notAfter', notAfter.slice(0, 19)),
  };
}

test('gives terms, and sources with quotes', () => {
  const communication = 'order 20 laptops, under 30,000';
  expect(builtInExtractor({ currency: 'EUR', intentType: 'order' }).extract({ communication })).toStrictEqual(
    {
      intent: { type: 'order', statement: communication },
      constraints: {
        maxTotalAmount: { currency: 'EUR', value: '30000' },
        maxTotalQuantity: 20,
        maxAmount: { currency: 'EUR', value: '30000' },
        maxQuantity: 20,
      },
      fieldSources: [
        { path: '/intent/type', basis: 'INFERRED' },
        { path: '/constraints/maxTotalAmount/value', basis: 'ASSERTED', quote: '30,000' },
        { path: '/constraints/maxTotalAmount/currency', basis: 'INFERRED' },
        { path: '/constraints/maxTotalQuantity', basis: 'ASSERTED', quote: '20' },
        { path: '/constraints/maxAmount/value', basis: 'ASSERTED', quote: '30,000' },
        { path: '/constraints/maxAmount/currency', basis: 'INFERRED' },
        { path: '/constraints/maxQuantity', basis: 'ASSERTED', quote: '20' },
      ],
    },
  );
});

test.each([
  ['under 30k', '30000 USD?'],
  ['budget is 1.5m', '1500000? USD?'],
  ['€1.234,50', '1234.50 EUR'],
  ['1 234,50 EUR', '1234.50 EUR'],
  ['1\u202f234,50\u00a0€', '1234.50 EUR'],
  ['under $600', '600 USD'],
  ['under $600.', '600 USD'],
  ["1'000 CHF", '1000 CHF'],
  ['up to ₹1,00,000', '100000 INR'],
  ['max 1,00,000', '100000 USD?'],
  ['2.5 lakh INR', '250000 INR'],
  ['USD500', '500 USD'],
  ['500usd', '500 USD'],
  ['$500 CAD', '500 CAD'],
  ['C$500', '500 CAD'],
  ['buy a $5 pen', '5 USD'],
  ['$.50', '0.50 USD'],
  ['$0.125', '0.125 USD'],
  ['$1.1k', '1100 USD'],
  ['$9,007,199,254,740,993.10', '9007199254740993.10 USD'],
  ['£2 million', '2000000 GBP'],
  ['six hundred and fifty dollars', '650 USD'],
  ['two thousand five hundred euros', '2500 EUR'],
  ['half a million euros', '500000 EUR'],
  ['no more than a grand', '1000 USD?'],
  ['under ５００ euros', '500 EUR'],
  ['under 500, in euros', '500 EUR'],
  ['no more than $500', '500 USD'],
  ["don't spend more than $500", '500 USD'],
  ['not to exceed $500', '500 USD'],
  ['$500 or less', '500 USD'],
  ['30,000 Swedish kronor', '30000 SEK'],
  ['under 500 TRY', '500 TRY'],
  ['500 Hong Kong dollars', '500 HKD'],
  ['order 20 laptops under 30000 using company funds', '30000 USD?'],
  // More than one reading.
  ['500 Jamaican dollars', '500 USD?'],
  ['$60 a ticket', '60? USD'],
  ['$20 every month', '20? USD'],
  ['save $100 on a laptop', '100? USD'],
  ['$50 off, under $600', '600? USD?'],
  ['half of $600', '600? USD'],
  ['$600 minus 10%', '600? USD'],
  ['we spent $5,000 last year; order 20 laptops', '5000? USD'],
  ['€1.234', '1.234? EUR'],
  ['500 kr', '500 SEK?'],
  ['Rs. 500', '500 INR?'],
  ['¥5000', '5000 JPY?'],
  ['about 500', '500? USD?'],
  ['$500 or so', '500? USD'],
  ['at least $500', '500? USD'],
  ['$500 or more', '500? USD'],
  ['not under $500', '500? USD'],
  ['$500 is too much', '500? USD'],
  ['$1,500 each', '1500? USD'],
  ['$200/night', '200? USD'],
  ['$1,500 each, $30,000 in total', '1500? USD'],
  ['at least $100 but under $500', '500? USD?'],
  ['flight under $600, hotel under $200', '200? USD?'],
  ['not more than 200, never 500', '200? USD?'],
  ['between 400 and 600 euros', '400? EUR?'],
  ['$20-30k', '20000? USD?'],
  ['a few hundred dollars', '200? USD'],
  ['1/2 million dollars', '500000? USD'],
  ['2 x $300', '600? USD?'],
  ['under 50 cents', '0.50? USD?'],
  ['under 500 dinars', '500 KWD?'],
  ['$1,2,3', '1? USD'],
  ['$1e6', '1? USD'],
  ['$1\u200b3,000', '1? USD'],
  ['a table for 2', '2? USD?'],
  ['laptops, 900', '900? USD?'],
  ['keep it under 500 somehow', '500 USD?'],
  ['order 20 laptops', undefined],
  ['20 pounds of coffee', undefined],
  ['order 20 AMD cards with 16 GB, 10% off', undefined],
  ['pay invoice 4711 by 3 March 2027', undefined],
])('the amount in %j is %s', (text, amount) => expect(limitsIn(text).amount).toBe(amount));

test('takes a sign that fits several currencies as the usual one', () => {
  expect(limitsIn('500 kr', { currency: 'NOK' }).amount).toBe('500 NOK?');
  expect(limitsIn('$500', { currency: 'CAD' }).amount).toBe('500 CAD?');
  expect(limitsIn('$500', { currency: 'EUR' }).amount).toBe('500 USD');
});

test.each([
  ['twenty laptops', '20'],
  ['twenty-one laptops', '21'],
  ['buy a dozen', '12'],
  ['buy the intern one laptop', '1'],
  ['two dozen eggs', '24'],
  ['half a dozen eggs', '6'],
  ['order 1,200 pens', '1200'],
  ['20x laptops', '20'],
  ['no more than 20 laptops under $500', '20'],
  ['order 20 $50 gift cards', '20'],
  ['order 20 16GB laptops', '20'],
  ['order 3 15-inch laptops', '3'],
  ['by Friday, 20 laptops', '20'],
  ['before March 3, 20 laptops', '20'],
  ['5 to 10 laptops', '5?'],
  ['20 laptops and 5 monitors', '5?'],
  ['a couple of laptops', '2?'],
  ['at least 20 laptops', '20?'],
  ['20 laptops a month', '20?'],
  ['refund order 12345, up to $80', undefined],
  ['the last one cost $900', undefined],
  ['500 Egyptian pounds', undefined],
  ['under $600', undefined],
  ['within 3 days', undefined],
  ['a flight with no more than 1 stop, and 3 nights', undefined],
])('the quantity in %j is %s', (text, quantity) => expect(limitsIn(text).quantity).toBe(quantity));

test.each([
  ['by Friday', '2027-01-08T22:59:59'],
  ['before Friday', '2027-01-07T22:59:59'],
  ['no later than tomorrow', '2027-01-06T22:59:59'],
  ['no more than $500 by Friday', '2027-01-08T22:59:59'],
  ['by Friday, 20 laptops', '2027-01-08T22:59:59'],
  ['by 5pm tomorrow', '2027-01-06T16:00:00'],
  ['by Friday at 5pm EST', '2027-01-08T22:00:00'],
  ['by 4 July 2027', '2027-07-04T21:59:59'],
  ['by March 3rd', '2027-03-03T22:59:59'],
  ['by 2027-03-04', '2027-03-04T22:59:59'],
  ['until 2027-03-04T10:00:00Z', '2027-03-04T10:00:00'],
  ['by 13/04/2027', '2027-04-13T21:59:59'],
  ['by the end of the month', '2027-01-31T22:59:59'],
  ['by 03/04/2027', '2027-03-04T22:59:59?'],
  ['03/04/2027', '2027-03-04T22:59:59?'],
  ['by next Friday', '2027-01-08T22:59:59?'],
  ['by Tuesday', '2027-01-05T22:59:59?'],
  ['by March', '2027-03-01T22:59:59?'],
  ['by the 15th', '2027-01-15T22:59:59?'],
  ['within 2 hours', '2027-01-05T12:00:00?'],
  ['within two weeks', '2027-01-19T22:59:59?'],
  ['by Friday, or by Thursday', '2027-01-07T22:59:59?'],
  ['by 31/02/2027', '2027-01-05T22:59:59?'],
  ['by 1 May 2020', '2020-05-01T21:59:59?'],
  ['deliver them on Friday', '2027-01-08T22:59:59?'],
  ['not before Friday', undefined],
  ['starting Friday', undefined],
  ['pay the bill of 1 May 2020', undefined],
  ['book a hotel for 3 days', undefined],
])('in Berlin, the deadline in %j is %s', (text, deadline) =>
  expect(limitsIn(text, { timeZone: 'Europe/Berlin' }).deadline).toBe(deadline),
);

test('infers a deadline whose time zone it does not know', () => {
  expect(limitsIn('by Friday').deadline).toBe('2027-01-08T23:59:59?');
  expect(limitsIn('by 2027-03-04T10:00:00+02:00').deadline).toBe('2027-03-04T08:00:00');
});

test('refuses bad options, and a text past the limit', () => {
  expect(() => builtInExtractor({ currency: 'euro' })).toThrow('currency: expected a code');
  expect(() => builtInExtractor({ timeZone: 'Mars/Olympus' })).toThrow('timeZone: expected a name');
  expect(() => limitsIn('1'.repeat(100_001))).toThrow(expect.objectContaining({ code: 'TOO_LARGE' }));
});

test('reads back any amount that a locale writes, and never a larger one', () => {
  const locales = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN', 'sv-SE', 'pt-BR');
  fc.assert(
    fc.property(fc.bigInt(0n, 10n ** 20n), locales, fc.constantFrom(0, 2), (cents, locale, digits) => {
      const value = `${cents / 100n}${digits ? `.${String(cents % 100n).padStart(2, '0')}` : ''}`;
      const format = { style: 'currency', currency: 'EUR', minimumFractionDigits: digits };
      const [read, currency] = limitsIn(
        `under ${new Intl.NumberFormat(locale, format).format(value)}`,
      ).amount.split(' ');
      expect(currency).toBe('EUR');
      if (read.endsWith('?')) expect(parseAmount(read.slice(0, -1)) * 1000n).toBe(parseAmount(value));
      else expect(parseAmount(read)).toBe(parseAmount(value));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('on any text, its limits are well formed and both checks bear out its claims', () => {
  const pieces =
    `order 20 1.234 30,000 0 k m million twenty a dozen half $ € EUR kr , . - / to and not under over about
    each per orders total once laptops by before Friday 03/04/2027 5pm March within days actually in 😀 ${'9'.repeat(59)}`.split(
      /\s+/,
    );
  const texts = fc.array(fc.tuple(fc.constantFrom(...pieces), fc.constantFrom(' ', ' ', '')), {
    maxLength: 12,
  });
  fc.assert(
    fc.property(texts, (parts) => {
      const [communication, timeZone] = [parts.flat().join(''), 'Asia/Kolkata'];
      const { fieldSources: claimed, ...terms } = builtInExtractor({ now, timeZone }).extract({
        communication,
      });
      const { maxAmount, maxTotalAmount, maxQuantity = 0, notAfter = now.toISOString() } = terms.constraints;
      expect(parseAmount(maxAmount?.value ?? 0)).toBeDefined();
      expect(parseAmount(maxTotalAmount?.value ?? maxAmount?.value ?? 0)).toBeGreaterThanOrEqual(
        parseAmount(maxAmount?.value ?? 0),
      );
      expect(Number.isSafeInteger(maxQuantity) && Time.safeParse(notAfter).success).toBe(true);
      const fieldSources = checkSources({
        communication,
        terms,
        claimed: ClaimedSource.array().parse(claimed),
        now,
        timeZone,
      });
      expect(
        CheckedSource.array()
          .parse(fieldSources)
          .map(({ basis }) => basis),
      ).toEqual(claimed.map(({ basis }) => basis));
      expect(unsupportedSources({ communication, terms, fieldSources, now })).toEqual([]);
    }),
    { seed: 2, numRuns: 500 },
  );
});
