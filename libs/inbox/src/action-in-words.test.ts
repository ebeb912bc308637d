import fc from 'fast-check';
import { digestOf } from '#hacp';
import { act, receipt, story, usd } from '../../../test/support/cast.js';
import { actionInWords } from './action-in-words.js';
import { readAction } from './shown-action.js';

const { alice, sub, airline, decision, root, child } = await story();

async function actionWith(parameters, more = {}) {
  const envelope = await act(child, sub, parameters);
  const held = await receipt(envelope, airline, { verdict: 'REVIEW', ...more });
  return { envelope, receipt: held, rationale: '', decision, mandates: [root, child], totals: [] };
}
const plain = (lines) => lines.map(({ label, text }) => `${label} = ${text}`);
const base = await actionWith({});
const parametersInWords = (parameters) =>
  actionInWords({ ...base, envelope: { ...base.envelope, action: { ...base.envelope.action, parameters } } });

test('the receiver, the target, the amount and the quantity come first, and then every other value', () => {
  const { headline, parameters } = parametersInWords({
    order: { items: [{ sku: 'A-1', price: usd('1500') }], tags: ['a', 1], gift: {} },
    quantity: 4,
    amount: usd('6000.005'),
    Amount: usd('1.00'),
    'order.gift': 'a\u{e0100}\u3164\u202e\n',
  });
  expect(plain(headline).slice(0, 4)).toEqual([
    `Receiver = ${airline.id}`,
    'At = https://air.example/flights/1',
    'Amount = USD 6,000.005',
    'Quantity = 4',
  ]);
  expect(plain(parameters)).toEqual([
    'order.items[0].sku = "A-1"',
    'order.items[0].price = USD 1,500.00',
    'order.tags = ["a",1]',
    'order.gift = {}',
    '"Amount" = USD 1.00',
    '"order.gift" = "a\\u{e0100}\\u{3164}\\u{202e}\\n"',
  ]);
});

test.each([
  [undefined, 'None is stated', /not mean that it is free/],
  ['USD 5.00', '"USD 5.00"', /cannot be read/],
  [usd('-5'), '{"currency":"USD","value":"-5"}', /cannot be read/],
  [{ ...usd('5'), times: 100 }, '{"currency":"USD","times":100,"value":"5"}', /^$/],
])('the amount %j does not pass for a plain sum', (amount, text, caution) => {
  const line = parametersInWords({ amount }).headline[2];
  expect([line.text, line.caution ?? '']).toEqual([text, expect.stringMatching(caution)]);
});

test('members that HACP does not define are shown too', () => {
  const envelope = { ...base.envelope, memo: 'x', action: { ...base.envelope.action, memo: 'y' } };
  expect(plain(actionInWords({ ...base, envelope }).parameters)).toEqual([
    'Also in the action: "memo" = "y"',
    'Also in the envelope: "memo" = "x"',
  ]);
});

test('no value is left out or cut, and no two lines share a label', () => {
  const name = fc.oneof(
    fc.constantFrom('a', 'a.b', 'b', 'a[0]', '__proto__', 'amount', 'x'.repeat(70)),
    fc.string(),
  );
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      fc.uuid().map((id) => id.repeat(10)),
      fc.array(tie('tree'), { maxLength: 3 }),
      fc.dictionary(name, tie('tree'), { maxKeys: 3 }),
    ),
  }));
  fc.assert(
    fc.property(fc.dictionary(name, tree), (given) => {
      const json = JSON.stringify(given);
      const { headline, parameters } = parametersInWords(JSON.parse(json));
      const lines = [...headline, ...parameters];
      for (const value of json.match(/"[\da-f-]{360}"/g) ?? []) expect(plain(lines).join()).toContain(value);
      expect(new Set(lines.map(({ label }) => label)).size).toBe(lines.length);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("the receiver's reasons are put in words, and a total with no room is a warning", async () => {
  const reasonCodes = ['WITHIN_SCOPE', 'CONSTRAINT_REQUIRES_EVALUATOR:maxAmount', 'NEW_CUSTOMER'];
  const action = await actionWith({ quantity: 3 }, { reasonCodes });
  const withLeft = (quantity) => {
    const usage = {
      limits: { maxTotalQuantity: 5 },
      used: { quantity: 5 - quantity, uses: 1 },
      left: { quantity },
    };
    return actionInWords({ ...action, totals: [{ id: decision.id, usage }] });
  };
  expect(withLeft(3)).toMatchObject({
    reasons: [
      expect.stringContaining('the term "maxAmount": USD 600.00'),
      'It gives the reason "NEW_CUSTOMER".',
    ],
    warnings: [],
  });
  expect(plain(withLeft(3).authority)).toContain(
    'Most items in all actions together = 2 of 5 used, 3 left, before this action',
  );
  expect(withLeft(2).warnings).toEqual([expect.stringContaining('no room')]);
});

test('the digests are computed from what is shown, and records that do not belong together are refused', async () => {
  const read = (more, person = alice.id) => readAction({ action: { ...base, ...more } }, person);
  expect(read({ actionDigest: 'x', receiptDigest: 'y' })).toMatchObject({
    actionDigest: digestOf(base.envelope),
    receiptDigest: digestOf(base.receipt),
  });
  const { envelope } = await actionWith({ amount: usd('1.00') });
  expect(() => read({ envelope })).toThrow('answers another envelope');
  expect(() => read({ mandates: [root] })).toThrow('MANDATE_NOT_FOUND');
  expect(() => read({ decision: { ...decision, id: 'dec_other' } })).toThrow('DECISION_CHAIN_MISMATCH');
  expect(() => read({}, sub.id)).toThrow("another person's name");
});
