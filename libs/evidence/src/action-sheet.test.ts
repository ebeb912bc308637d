import { act, fromNow, HOUR, party, receipt, story, usd } from '../../../test/support/cast.js';
import { outcome, reservation } from '../../../test/support/extensions.js';
import { verifyForged, wholeLog } from '../../../test/support/forge.js';
import { ActionSheet, describeResult, describeScope } from './index.js';

const cast = await story();
const buy = (amount) => act(cast.child, cast.sub, { amount });
const allow = (envelope, terms) => receipt(envelope, cast.airline, terms);
const logOf = (...actions) => wholeLog([...cast.parties, ...cast.chain, ...actions]);

/** The bundle as it would be for a query that selects only these records. */
const selecting = ({ lines, about }, query, ...records) => ({
  lines: lines.map((line) =>
    line.type === 'entry' ? { ...line, selected: records.includes(line.body.record) } : line,
  ),
  about: { ...about, query },
});

async function sheetOf(bundle, options) {
  const observer = new ActionSheet();
  const report = await verifyForged(bundle, { ...options, observer });
  expect(report.error).toBeUndefined();
  return { report, ...observer.finish(report.findings, report.summary.query) };
}

test('a row says who did what in whose name, and the totals are exact in each currency', async () => {
  const [dime, twenty, euros, denied, unanswered] = await Promise.all(
    [usd('0.10'), usd(0.2), { currency: 'EUR', value: '7' }, usd('5'), usd('9')].map(buy),
  );
  const first = await allow(dime, { evaluatedAt: dime.createdAt.replace('Z', '+00:00') });
  const receipts = [first, await allow(twenty), await allow(euros), await allow(denied, { verdict: 'DENY' })];
  const { rows, totals, report } = await sheetOf(
    await logOf(...receipts, dime, twenty, euros, denied, unanswered),
  );
  expect(rows[0]).toEqual({
    ...{ time: dime.createdAt, principal: cast.alice.id, agent: cast.sub.id, receiver: cast.airline.id },
    ...{ action: 'flight.book', target: dime.action.target, amount: '0.10', currency: 'USD' },
    ...{ charged: '0.10', verdict: 'ALLOW', findings: [], decisionId: cast.decision.id },
    ...{ mandateId: cast.child.id, receiptId: first.id, index: 8 },
  });
  expect(
    rows.slice(1).map(({ verdict, amount, charged, findings }) => [verdict, amount, charged, findings]),
  ).toEqual([
    ['ALLOW', '0.20', '0.20', []],
    ['ALLOW', '7.00', '7.00', ['NOT_CHECKABLE']],
    ['DENY', '5.00', undefined, []],
    [undefined, '9.00', undefined, ['ENVELOPE_WITHOUT_RECEIPT']],
  ]);
  expect(totals).toEqual([
    { currency: 'EUR', charged: '7.00', actions: 1 },
    { currency: 'USD', charged: '0.30', actions: 2 },
  ]);
  expect(describeScope(report.summary).actions).toBe(
    '3 of 5 actions judged, and 2 could not be (1 ALLOW not fully replayed, 1 envelope with no Receipt)',
  );
});

test('an envelope is charged on its first ALLOW, however its Receipts are ordered or selected', async () => {
  const envelope = await buy(usd('100'));
  const [first, replay] = [await allow(envelope), await allow(envelope)];
  const log = await logOf(envelope, first, replay);
  const swapped = { ...log, lines: [...log.lines.slice(0, -2), ...log.lines.slice(-2).reverse()] };
  for (const bundle of [log, swapped, await logOf(envelope, first, replay, first)]) {
    const { rows, report } = await sheetOf(bundle);
    expect(rows.map(({ charged }) => charged)).toEqual(['100.00', undefined]);
    expect(report.summary.actions.total).toBe(2);
  }
  const later = await sheetOf(selecting(log, { id: replay.id }, replay));
  expect([later.rows.map(({ receiptId }) => receiptId), later.totals]).toEqual([[replay.id], []]);
});

test('an ALLOW with no envelope, or no amount that can be read, is counted apart from the totals', async () => {
  const odd = await buy(usd('-5'));
  const { totals, withoutAmount } = await sheetOf(
    await logOf(odd, await allow(odd), await allow(await buy(usd('1')))),
  );
  expect([totals, withoutAmount]).toEqual([[], 2]);
});

test('a bundle with nothing to judge says so, and fails a strict audit', async () => {
  const bundle = selecting(await logOf(), { party: 'did:web:nobody.example' });
  const [lenient, strict] = [await verifyForged(bundle), await verifyForged(bundle, { strict: true })];
  expect([lenient, strict].map((report) => [report.passed, describeResult(report)])).toEqual([
    [true, 'nothing to judge'],
    [false, 'nothing to judge, which FAILS --strict'],
  ]);
  expect(describeScope(strict.summary)).toMatchObject({
    filters: 'party=did:web:nobody.example',
    checks: 'strict',
    hint: expect.stringContaining('--principal'),
  });
});

test('an envelope whose Receipt lies outside the period is not judged, and fails a strict audit', async () => {
  const envelope = await buy(usd('100'));
  const log = await logOf(envelope, await allow(envelope, { evaluatedAt: fromNow(2 * HOUR) }));
  const query = { to: fromNow(HOUR), clock: 'claimed' };
  const { report, rows } = await sheetOf(selecting(log, query, ...cast.chain, envelope), { strict: true });
  expect([rows.length, report.findings, report.passed]).toEqual([1, [], false]);
  expect(describeResult(report)).toBe('no action could be judged, which FAILS --strict');
  expect(describeScope(report.summary)).toMatchObject({
    period: `before ${query.to}, by the records' own clocks`,
    actions: '0 of 1 action judged, and 1 could not be (1 envelope whose Receipts are not selected)',
  });
});

test("a Receipt that names another person's Mandate is listed in both sheets, and charged in the spender's", async () => {
  const bob = await story();
  const envelope = await act(bob.child, bob.sub, { amount: usd('500') });
  const wrong = await allow(envelope, { mandateRef: cast.child.id });
  const log = await logOf(...bob.parties, ...bob.chain, envelope, wrong);
  const chargedTo = async ({ alice, chain }, ...actions) =>
    (await sheetOf(selecting(log, { principal: alice.id }, ...chain, ...actions))).rows.map(
      ({ charged }) => charged,
    );
  expect([await chargedTo(cast, wrong), await chargedTo(bob, envelope, wrong)]).toEqual([
    [undefined],
    ['500.00'],
  ]);
});

test("a stranger's DENY does not make an action count as judged", async () => {
  const [stranger, envelope] = [
    party('stranger', { audiences: ['https://other.example'] }),
    await buy(usd('1')),
  ];
  const deny = await receipt(envelope, stranger, { verdict: 'DENY' });
  const countsOf = async (...more) =>
    (await sheetOf(await logOf(stranger, envelope, deny, ...more))).report.summary.actions;
  expect(await countsOf()).toMatchObject({ total: 1, judged: 0, withoutReceipt: 1 });
  expect(await countsOf(await allow(envelope))).toMatchObject({ total: 2, judged: 2 });
});

describe('outcomes', () => {
  const [shop, other] = [cast.airline, party('other')];
  const reserves = (who) => (envelope) => reservation(envelope, who);
  const allows = (who, terms) => (envelope) => receipt(envelope, who, terms);
  const says = (who, result, amount) => (envelope) => outcome(envelope, who, result, amount);
  const ran = [reserves(shop), allows(shop)];

  async function sheetAfter(steps) {
    const envelope = await buy(usd('100'));
    return sheetOf(await logOf(other, envelope, ...(await Promise.all(steps.map((step) => step(envelope))))));
  }

  test.each([
    ['no outcome', ran, undefined, '100.00'],
    ['a failure', [...ran, says(shop, 'FAILED')], 'FAILED', '0.00'],
    ['a final amount', [...ran, says(shop, 'SUCCEEDED', usd('60.5'))], 'SUCCEEDED', '60.50'],
    ['a higher amount', [...ran, says(shop, 'SUCCEEDED', usd('101'))], 'SUCCEEDED', '100.00'],
    [
      'another currency',
      [...ran, says(shop, 'SUCCEEDED', { currency: 'EUR', value: 1 })],
      'SUCCEEDED',
      '100.00',
    ],
    ['an unknown outcome', [...ran, says(shop, 'UNKNOWN', usd('1'))], 'UNKNOWN', '100.00'],
    ['one that is settled later', [...ran, says(shop, 'UNKNOWN'), says(shop, 'FAILED')], 'FAILED', '0.00'],
    ['a change of mind', [...ran, says(shop, 'SUCCEEDED'), says(shop, 'FAILED')], 'SUCCEEDED', '100.00'],
    ["a stranger's word", [...ran, allows(other), says(other, 'FAILED')], undefined, '100.00'],
    [
      'an ALLOW after the failure',
      [...ran, says(shop, 'FAILED'), allows(shop, { evaluatedAt: fromNow(HOUR) })],
      undefined,
      '100.00',
    ],
    ['no reservation', [allows(shop), says(other, 'SUCCEEDED'), says(shop, 'FAILED')], 'FAILED', '0.00'],
    [
      "a stranger's ALLOW that came first and failed",
      [allows(other), says(other, 'FAILED'), allows(shop)],
      undefined,
      '100.00',
    ],
    [
      'a failure at one receiver, and an ALLOW at another',
      [reserves(shop), says(shop, 'FAILED'), allows(other)],
      undefined,
      '100.00',
    ],
  ])('with %s', async (_, steps, result, charged) => {
    const { rows, totals, reserved } = await sheetAfter(steps);
    expect(rows.map((row) => [row.amount, row.outcome, row.charged])).toEqual([
      ['100.00', result, charged],
      ...rows.slice(1).map(() => ['100.00', undefined, undefined]),
    ]);
    expect([totals, reserved]).toEqual([[{ currency: 'USD', charged, actions: 1 }], []]);
  });

  test("a finding about an outcome stands on its receiver's ALLOW", async () => {
    const { rows } = await sheetAfter([...ran, says(shop, 'UNKNOWN'), allows(other)]);
    expect(rows.map(({ findings }) => findings.includes('OUTCOME_UNKNOWN'))).toEqual([true, false]);
  });

  test.each([
    [undefined, [{ currency: 'USD', amount: '100.00', actions: 1 }]],
    ['UNKNOWN', [{ currency: 'USD', amount: '100.00', actions: 1 }]],
    ['FAILED', []],
  ])('an action with a reservation, no Receipt and the outcome %s is not charged', async (result, held) => {
    const { rows, totals, reserved } = await sheetAfter([
      reserves(shop),
      ...(result ? [says(shop, result)] : []),
    ]);
    expect(rows.map((row) => [row.receiver, row.verdict, row.outcome, row.charged])).toEqual([
      [shop.id, undefined, result, undefined],
    ]);
    expect([totals, reserved]).toEqual([[], held]);
  });
});
