import fc from 'fast-check';
import { sameJson } from '#hacp';
import { confirmationInWords, gapsIn, termsInWords, valueInWords } from './index.js';

const terms = (more = {}) => ({
  principal: { id: 'did:web:alice.example', type: 'HUMAN' },
  intent: { type: 'order.place', statement: 'Order laptops.' },
  constraints: { maxAmount: { currency: 'USD', value: '30000' }, maxQuantity: 20 },
  mandate: {
    subject: 'did:web:agent.example',
    audience: ['https://shop.example'],
    notAfter: '2030-01-01T00:00:00.000Z',
    maxDelegationDepth: 0,
  },
  ...more,
});
const lineAt = (lines, path) => lines.find((line) => line.path === path);

test('limits are given in plain words', () => {
  const lines = termsInWords(terms());
  expect(lineAt(lines, '/constraints/maxAmount')).toMatchObject({
    label: 'Most for each action',
    text: 'USD 30,000.00',
  });
  expect(lineAt(lines, '/mandate/maxDelegationDepth').text).toBe('No');
});

test('members that HACP does not name are shown too, since they are signed', () => {
  const lines = termsInWords(
    terms({
      principal: { id: 'a', type: 'HUMAN', note: 'x' },
      intent: { type: 't', statement: 's', 'a/b': 1 },
      constraints: JSON.parse('{"constructor": 1, "__proto__": [2]}'),
    }),
  );
  expect(lines.map(({ label }) => label)).toEqual(
    expect.arrayContaining([
      'Also signed: "note"',
      'Also signed: "a/b"',
      '"constructor" must be exactly',
      '"__proto__" must be one of',
    ]),
  );
});

test('different values never read the same, and hold no control character', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', '"', ',', ' ', '\\', '\n', '\u202e', '1'),
    maxLength: 3,
  });
  const value = fc.oneof(text, fc.integer({ min: 0, max: 2 }), fc.array(text, { maxLength: 2 }));
  const read = (limit) => {
    const { label, text } = lineAt(termsInWords(terms({ constraints: { k: limit } })), '/constraints/k');
    return `${label} ${text}`;
  };
  fc.assert(
    fc.property(value, value, (a, b) => {
      expect(read(a) === read(b)).toBe(sameJson(a, b));
      expect(read(a)).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  [{ currency: 'USD', value: '12345678901234567890.125' }, 'USD 12,345,678,901,234,567,890.125'],
  [{ currency: 'USD 5 or', value: '900' }, '{"currency":"USD 5 or","value":"900"}'],
  [{ currency: 'USD', value: '9', each: true }, '{"currency":"USD","each":true,"value":"9"}'],
])('%j reads %s', (value, words) => expect(valueInWords(value)).toBe(words));

test('a value counts as said only if all of it was', () => {
  const said = (path, start, end) => ({ path, basis: 'ASSERTED', method: 'quote', location: { start, end } });
  const lines = confirmationInWords({
    terms: terms(),
    communication: 'order 20 laptops, under 30,000',
    fieldSources: [
      said('/constraints/maxQuantity', 6, 16),
      said('/constraints/maxAmount/value', 18, 30),
      { path: '/constraints/maxAmount/currency', basis: 'INFERRED', method: 'extractor' },
    ],
  });
  expect(lineAt(lines, '/constraints/maxQuantity')).toMatchObject({ origin: 'said', quote: '20 laptops' });
  expect(lineAt(lines, '/constraints/maxAmount')).toMatchObject({ origin: 'guessed', quote: 'under 30,000' });
  expect(lineAt(lines, '/mandate/audience').origin).toBe('guessed');
});

const usd = (value) => ({ currency: 'USD', value });

test('totals come first, and the last says whom they bind', () => {
  const constraints = { maxAmount: usd('5'), maxUses: 3, maxTotalAmount: usd('9') };
  const lines = termsInWords(terms({ constraints })).filter(({ path }) => path.startsWith('/constraints'));
  expect(lines.map(({ label, caution }) => [label, caution])).toEqual([
    ['Most for all actions together', undefined],
    ['Most actions altogether', expect.stringContaining('only receivers that reserve with the ledger')],
    ['Most for each action', undefined],
  ]);
});

test.each([
  [{}, {}, [/^Nothing limits the amount/, /can act again and again/]],
  [{ maxAmount: usd('500') }, {}, [/can spend USD 500.00 again and again/]],
  [{}, { amount: usd('500') }, [/can spend USD 500.00 again and again/]],
  [{ maxAmount: usd('500'), maxTotalQuantity: 20 }, {}, [/^Nothing limits the total amount/]],
  [{ maxAmount: usd('500'), maxUses: 3 }, {}, [/together can cost USD 1,500.00/]],
  [{ maxAmount: usd('500'), maxQuantity: 2, maxUses: 1 }, {}, []],
  [{ maxTotalAmount: usd('500'), maxQuantity: 2 }, {}, [/total number of items/]],
  [{ maxTotalAmount: usd('500') }, { quantity: 2 }, [/total number of items/]],
  [{ maxTotalAmount: usd('500') }, {}, []],
  [{ maxUses: 3 }, {}, [/^Nothing limits the amount/]],
])('the limits %j with the parameters %j leave open %s', (constraints, parameters, gaps) =>
  expect(gapsIn(terms({ constraints, intent: { parameters } }))).toEqual(
    gaps.map((gap) => expect.stringMatching(gap)),
  ),
);
