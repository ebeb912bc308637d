import fc from 'fast-check';
import { checkSources, unsupportedSources } from './index.js';

const now = new Date('2027-01-05T10:00:00Z');
const termsOf = (constraints, parameters = {}) => ({
  intent: { type: 'buy', statement: '', parameters },
  constraints,
});
const money = (value, currency = 'USD') => ({ maxAmount: { currency, value } });
const total = (value) => ({ maxTotalAmount: { currency: 'USD', value } });
const [AMOUNT, VALUE, CURRENCY] = ['maxAmount', 'maxAmount/value', 'maxAmount/currency'];

function isAsserted(communication, quote, name, constraints, more = {}) {
  const [path, terms] = [`/constraints/${name}`, termsOf(constraints)];
  const claimed = [{ path, quote, basis: 'ASSERTED' }];
  const [source] = checkSources({ communication, terms, claimed, now, ...more });
  return (
    source.basis === 'ASSERTED' && communication.slice(source.location.start, source.location.end) === quote
  );
}

test.each([
  ['under $600', 'under $600', AMOUNT, money('600.00')],
  ['under $600', '600', VALUE, money(600)],
  ['under $600', '$', CURRENCY, money('600')],
  ['order 20 laptops, under 30,000', 'under 30,000', VALUE, money('30000', 'EUR')],
  ['order 20 laptops, under 30,000', '20 laptops', 'maxQuantity', { maxQuantity: 20 }],
  ['it was 13,000; spend 3,000', '3,000', VALUE, money('3000')],
  ['not more than 200, never 500', '200', VALUE, money('200')],
  ['flight under $600 and hotel under $200', '$600', AMOUNT, money('600')],
  ['under $500, actually make it $200', '$200', AMOUNT, money('200')],
  ['under 500, in euros', '500, in euros', AMOUNT, money('500', 'EUR')],
  ['Dell or HP, not Acer', 'Dell or HP', 'brand', { brand: ['dell', 'HP'] }],
  ['only from acme.com.', 'acme.com', 'allowedTargets/0', { allowedTargets: ['acme.com', 'other.com'] }],
  ['fly on 4 March 2027', '4 March 2027', 'day', { day: '2027-03-04' }],
  ['by Friday 5pm UTC', 'Friday 5pm UTC', 'notAfter', { notAfter: '2027-01-08T18:00:00+01:00' }],
  ['under $600', '$600', 'maxTotalAmount', total('600')],
  ['$500 per order up to $2,000', '$500', AMOUNT, money('500')],
  ['$500 per order up to $2,000', '$2,000', 'maxTotalAmount', total('2000')],
  ['at most 3 orders', '3 orders', 'maxUses', { maxUses: 3 }],
  ['order it only once', 'only once', 'maxUses', { maxUses: 1 }],
  ['a/b of 7', '7', 'a~1b', { 'a/b': 7 }],
])('in %j, %j states %s', (...row) => expect(isAsserted(...row)).toBe(true));

test.each([
  ['under $600', 'under $6000', AMOUNT, money('6000')],
  ['under $600', 'under $600', AMOUNT, money('6000')],
  ['under $600', 'under', AMOUNT, money('600')],
  ['under $600', '600', AMOUNT, money('600')],
  ['under $600', '600', VALUE, money('600', 'EUR')],
  ['under $600', '', VALUE, money('600')],
  ['under 13,000', '3,000', VALUE, money('3000')],
  ['under 13 500', '500', VALUE, money('500')],
  ['under 30k', '30', VALUE, money('30')],
  ['under 30k', '30', VALUE, money('30000')],
  ['under 0.500', '500', VALUE, money('500')],
  ['under twenty-five dollars', 'twenty', VALUE, money('20')],
  ['under 1.234', '1.234', VALUE, money('1234')],
  ['under 30,000', 'under 30,000', AMOUNT, money('30000')],
  ['under 500 kr', '500 kr', AMOUNT, money('500', 'SEK')],
  ['under C$500', '$500', AMOUNT, money('500')],
  ['under $500 CAD', '$500', AMOUNT, money('500')],
  ['under $500, in Canadian dollars', '$500', AMOUNT, money('500')],
  ['under 600, and a €5 tip', '€', CURRENCY, money('600', 'EUR')],
  ['not more than 200, never 500', '500', VALUE, money('500')],
  ['do not buy 20 laptops for $500', '$500', AMOUNT, money('500')],
  ['under $500, actually make it $200', '$500', AMOUNT, money('500')],
  ['at least $500', '$500', AMOUNT, money('500')],
  ['about $500', '$500', AMOUNT, money('500')],
  ['$400-600', '600', VALUE, money('600')],
  ['$50 each', '$50', AMOUNT, money('50')],
  ['$50 each', '$50 each', 'maxTotalAmount', total('50')],
  ['under $500 per order', 'under $500', 'maxTotalAmount', total('500')],
  ['for each order, at most $500', '$500', 'maxTotalAmount', total('500')],
  ['$500 a month', '$500', 'maxTotalAmount', total('500')],
  ['20 laptops at $900 per laptop', '$900', AMOUNT, money('900')],
  ['$500 in total', '$500', AMOUNT, money('500')],
  ['a budget of $500', '$500', AMOUNT, money('500')],
  ['20 laptops altogether', '20', 'maxQuantity', { maxQuantity: 20 }],
  ['5 laptops per order', '5', 'maxTotalQuantity', { maxTotalQuantity: 5 }],
  ['order 20 laptops', '20', 'maxUses', { maxUses: 20 }],
  ['at most 3 orders', '3', 'maxTotalQuantity', { maxTotalQuantity: 3 }],
  ['3 orders a day', '3 orders', 'maxUses', { maxUses: 3 }],
  ['buy it once the price drops', 'once', 'maxUses', { maxUses: 1 }],
  ['a balance of -$500', '$500', AMOUNT, money('500')],
  ['order 2000 pens', '2000', VALUE, money('2000')],
  ['pay invoice 4711', '4711', VALUE, money('4711')],
  ['by 4 March 2027', '2027', VALUE, money('2027')],
  ['order 20 laptops, under 30,000', '30,000', 'maxQuantity', { maxQuantity: 30000 }],
  ['order 20 laptops for 30,000', '30,000', 'maxQuantity', { maxQuantity: 30000 }],
  ['under $600', '600', 'maxQuantity', { maxQuantity: 600 }],
  ['Dell or HP, not Acer', 'Acer', 'brand', { brand: 'Acer' }],
  ['not Dell, HP or Acer', 'Acer', 'brand', { brand: 'Acer' }],
  ['anything but Acer', 'Acer', 'brand', { brand: 'Acer' }],
  ['Dell or HP', 'Dell or HP', 'brand', { brand: ['Dell', 'Acer'] }],
  ['Dell or HP', 'Dell or HP', 'brand', { brand: [] }],
  ['a laptop', 'top', 'item', { item: 'top' }],
  ['from acme.com.example', 'acme.com', 'site', { site: 'acme.com' }],
  ['at https://a.example/orders/7', 'https://a.example', 'site', { site: 'https://a.example' }],
  ['true', 'true', 'refundable', { refundable: true }],
  ['by Friday', 'by Friday', 'notAfter', { notAfter: '2027-01-08T23:59:59Z' }],
])('in %j, %j does not state %s', (...row) => expect(isAsserted(...row)).toBe(false));

test("checks the end of a day in the person's time zone", () => {
  const check = (notAfter) =>
    isAsserted('by Friday', 'Friday', 'notAfter', { notAfter }, { timeZone: 'Asia/Tokyo' });
  expect(['2027-01-08T14:59:59Z', '2027-01-08T15:00:00Z', '2027-01-08T23:59:59Z'].map(check)).toEqual([
    true,
    true,
    false,
  ]);
});

describe('the sources as a whole', () => {
  const communication = 'order 20 laptops, under 13,000';
  const terms = termsOf({ ...money('13000'), maxQuantity: 20 }, { item: 'laptops' });
  const check = (claimed, more = {}) => checkSources({ communication, terms, claimed, ...more });
  const summary = (sources) => sources.map(({ path, basis, method }) => `${path} ${basis} ${method}`);

  test('cover what no claim does, and say who guessed it', () => {
    const guessedBy = (path) => (path.startsWith('/constraints') ? 'extractor' : 'agent');
    expect(
      summary(check([{ path: '/constraints/maxAmount/value', quote: '13,000' }], { guessedBy })),
    ).toEqual([
      '/constraints/maxAmount/value ASSERTED quote',
      '/intent/parameters/item INFERRED agent',
      '/constraints/maxAmount/currency INFERRED extractor',
      '/constraints/maxQuantity INFERRED extractor',
    ]);
  });

  test('split a claim about all the constraints', () => {
    expect(summary(check([{ path: '/constraints', quote: communication }])).slice(0, 2)).toEqual([
      '/constraints/maxAmount INFERRED agent',
      '/constraints/maxQuantity ASSERTED quote',
    ]);
  });

  test('keep an inference, and nothing else that was claimed', () => {
    const claim = { path: '/constraints/maxQuantity', quote: '20', method: 'person', confirmed: true };
    expect(check([{ ...claim, basis: 'INFERRED', confidence: 0.5 }, claim])[0]).toStrictEqual({
      path: claim.path,
      basis: 'INFERRED',
      method: 'agent',
      location: { start: 6, end: 8 },
      confidence: 0.5,
    });
  });

  test('never locate a part of a number', () => {
    const [{ location }] = check([{ path: '/constraints/maxQuantity', quote: '3,000' }]);
    expect(communication.slice(location.start, location.end)).toBe('13,000');
  });

  test('drop claims about nothing, and about what is not in a Decision', () => {
    const paths = [
      '/mandate/notAfter',
      '/constraints/constructor',
      '/constraints/maxQuantity/0',
      '/',
      '/intent/type/0',
    ];
    const whole = { ...terms, mandate: { notAfter: '20' } };
    expect(
      check(
        paths.map((path) => ({ path, quote: '20' })),
        { terms: whole },
      ),
    ).toEqual(check([]));
  });

  test("a client finds a service's false sources", () => {
    const said = (name, location) => ({
      path: `/constraints/${name}`,
      basis: 'ASSERTED',
      method: 'quote',
      location,
    });
    const recheck = (...fieldSources) => unsupportedSources({ communication, terms, fieldSources });
    expect(recheck(said('maxQuantity', { start: 6, end: 8 }))).toEqual([]);
    expect(recheck({ ...said('maxQuantity'), method: 'person' })).toEqual([]);
    for (const location of [undefined, { start: 0, end: 5 }, { start: 0, end: 99 }])
      expect(recheck(said('maxQuantity', location))).toEqual(['/constraints/maxQuantity']);
    expect(recheck(said(VALUE, { start: 24, end: 30 }))).toEqual(['/constraints/maxAmount']);
  });
});

test('no cut of an amount states any other amount', () => {
  const locales = fc.constantFrom('en-US', 'de-DE', 'fr-FR', 'de-CH', 'en-IN');
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 1e9 }),
      locales,
      fc.nat(12),
      fc.nat(12),
      (cents, locale, from, length) => {
        const written = new Intl.NumberFormat(locale, { minimumFractionDigits: 2 }).format(cents / 100);
        const quote = written.slice(from % written.length).slice(0, length + 1);
        const passes = (value) => isAsserted(`under ${written} EUR`, quote, VALUE, money(value, 'EUR'));
        expect(passes(quote.replace(/\D/g, ''))).toBe(false);
        expect(passes((cents / 100).toFixed(2))).toBe(quote === written);
      },
    ),
    { seed: 3, numRuns: 300 },
  );
});
