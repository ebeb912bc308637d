import { LedgerError } from '#client';
import { digestOf, isInInterval } from '#hacp';
import { act, AUDIENCE, revoke, usd } from '../../support/cast.js';
import { lyingRelay } from '../../support/lying-relay.js';
import {
  askAlways,
  away,
  gate,
  market,
  newStorePlace,
  openStore,
  policyOf,
  RAN,
  TOTAL,
} from '../../support/receiver.js';

const { ledger, store, otherStore, shop, delivered, expectCleanAudit } = await market();

test('two receivers that race cannot pass a total, and only what failed or cost less is given back', async () => {
  const s = await shop(TOTAL);
  const [one, two] = [s.open(), s.open({ store: otherStore })];
  const orders = await Promise.all(Array.from({ length: 6 }, () => s.order()));
  const answers = await Promise.all(orders.map((order, i) => (i % 2 ? one : two).say(order)));
  expect(answers.sort()).toEqual([RAN, RAN, ...Array(4).fill('DENY BUDGET_EXCEEDED')]);

  await one.send(await s.order('50'), () => ({ outcome: 'FAILED' }));
  expect(await s.used()).toBe('200.00');
  await one.send(await s.order('50'), () => ({ outcome: 'SUCCEEDED', amount: usd('20') }));
  expect(await s.used()).toBe('220.00');
  await one.send(await s.order('10'), () => ({ outcome: 'SUCCEEDED', amount: usd('11') }));
  expect(await one.say(await s.order('10'), () => Promise.reject(new Error('boom')))).toMatch(/UNKNOWN$/);
  expect(await one.say(await s.order('10'), () => ({ outcome: 'failed' }))).toMatch(/UNKNOWN$/);
  await expectCleanAudit(s);
  expect([await s.used(), s.errors]).toEqual([
    '250.00',
    [expect.stringContaining('no higher'), 'boom', expect.stringContaining('perform must give')],
  ]);
  expect((await Promise.all(orders.map(s.outcomes))).flat()).toHaveLength(2);
});

test('a DENY, a REVIEW and a preview reserve nothing', async () => {
  const s = await shop(TOTAL);
  const { say, receiver, call } = s.open();
  const deny = policyOf(() => ({ verdict: 'DENY', reasonCodes: ['NO'] }));
  const order = await s.order();
  expect([
    await say(await s.order(), s.book, { policy: deny }),
    await say(await s.order(), s.book, { policy: askAlways }),
    await say(await s.order(), s.book, { target: `${AUDIENCE}/flights/2` }),
    await say(await act(s.child, s.sub, {})),
    (await receiver.preview(call(order))).verdict,
    (await receiver.preview(call(order, { policy: deny }))).verdict,
    await s.used(),
    await say(order),
  ]).toEqual([
    ...['DENY NO', 'REVIEW ASK', 'DENY TARGET_MISMATCH', 'DENY CONSTRAINT_VIOLATION:maxTotalAmount'],
    ...['ALLOW', 'DENY', '0.00', RAN],
  ]);
});

test('without a total, no new kind of entry is written unless outcomes are asked for', async () => {
  const s = await shop();
  const [quiet, reported] = [await s.order(), await s.order()];
  await s.open({ idempotent: true }).send(quiet);
  await s.open({ reportOutcomes: 'always' }).send(reported);
  await delivered();
  const kindsOf = async (order) =>
    (await ledger.client.search({ actionDigest: digestOf(order) })).items.map(({ leaf }) => leaf.kind).sort();
  expect([await kindsOf(quiet), await kindsOf(reported)]).toEqual([
    ['action-envelope', 'receipt'],
    ['action-envelope', 'outcome', 'receipt'],
  ]);
});

test('a ledger that cannot reserve allows nothing and says why, and the envelope is good once it can', async () => {
  const s = await shop(TOTAL);
  const [old, order] = [s.open(), await s.order()];
  old.client.reserve = () => Promise.reject(new LedgerError(404, 'NOT_FOUND', 'no such route'));
  await expect(old.send(order)).rejects.toMatchObject({
    code: 'LEDGER_CANNOT_RESERVE',
    message: expect.stringContaining('Upgrade the ledger'),
  });
  expect([await s.open().say(order), s.ran.length]).toEqual([RAN, 1]);
});

test('a refusal that follows a lost answer gives back what that answer had granted', async () => {
  const s = await shop(TOTAL);
  const { client, say } = s.open();
  client.reserve = async (...args) => {
    delete client.reserve;
    await client.reserve(...args);
    await ledger.client.record(await revoke(s.child, s.alice));
    return away();
  };
  expect([await say(await s.order()), await s.used()]).toEqual(['DENY MANDATE_REVOKED', '0.00']);
});

test('so does one behind a client that sends requests again by itself', async () => {
  const [s, relay] = [await shop(TOTAL), await lyingRelay(ledger.url)];
  const { say } = s.open({ reach: { url: relay.url, retries: 3 } });
  relay.intercept = async ({ url, forward }) => {
    if (url !== '/v1/reservations') return false;
    relay.reset();
    await forward();
    await ledger.client.record(await revoke(s.child, s.alice));
    throw new Error('the answer is lost');
  };
  expect([await say(await s.order()), await s.used()]).toEqual(['DENY MANDATE_REVOKED', '0.00']);
});

test('a failure that names an amount may have cost that much, and gives nothing back', async () => {
  const s = await shop(TOTAL);
  const answer = await s.open().say(await s.order(), () => ({ outcome: 'FAILED', amount: usd('20') }));
  expect([answer, await s.used(), s.errors]).toEqual([
    'ALLOW WITHIN_SCOPE UNKNOWN',
    '100.00',
    [expect.stringContaining('only with SUCCEEDED')],
  ]);
});

test.each([
  [{ maxUses: 2 }, {}, [RAN, RAN, 'DENY BUDGET_EXCEEDED']],
  [{ maxUses: 0 }, { maxUses: 0 }, Array(3).fill('DENY BUDGET_EXCEEDED')],
  [{ maxTotalQuantity: 5 }, { quantity: 3 }, [RAN, 'DENY BUDGET_EXCEEDED', 'DENY BUDGET_EXCEEDED']],
])(
  'under %j, three actions with %j are counted, whatever the evaluators say',
  async (constraints, parameters, expected) => {
    const s = await shop({ constraints });
    const allow = () => ({ verdict: 'ALLOW', reasonCodes: [] });
    const { say } = s.open({
      evaluateConstraints: allow,
      evaluateIntent: allow,
      isConstraintSetNarrower: () => true,
    });
    const order = async () => say(await act(s.child, s.sub, parameters));
    expect([await order(), await order(), await order()]).toEqual(expected);
  },
);

test("an evaluator judges a domain's constraint under a total, and the audit accepts that", async () => {
  const s = await shop({ constraints: { ...TOTAL.constraints, departureWindow: '2030-05-01/2030-05-03' } });
  const { say } = s.open({
    evaluateConstraints({ departureWindow }, { parameters }) {
      const isInside = isInInterval(parameters.departureWindow, departureWindow);
      return { verdict: isInside ? 'ALLOW' : 'DENY', reasonCodes: isInside ? [] : ['OUTSIDE_WINDOW'] };
    },
  });
  const order = async (departureWindow) =>
    say(await act(s.child, s.sub, { amount: usd('100.00'), departureWindow }));
  expect([await order('2030-05-02'), await order('2030-05-04'), await s.used()]).toEqual([
    RAN,
    'DENY OUTSIDE_WINDOW',
    '100.00',
  ]);
  await expectCleanAudit(s);
});

test('an intent that only an evaluator finds met is denied under a total, and the operator is told', async () => {
  const s = await shop({
    ...TOTAL,
    intent: { type: 'flight.book', statement: 'Fly.', parameters: { to: 'NYC' } },
  });
  const { say } = s.open({ evaluateIntent: () => ({ verdict: 'ALLOW', reasonCodes: [] }) });
  expect([await say(await act(s.child, s.sub, { amount: usd('1'), to: 'JFK' })), s.errors]).toEqual([
    'DENY ACTION_DENIED',
    [expect.stringContaining('INTENT_PARAMETER_MISMATCH:to')],
  ]);
});

test('a store of your own asks about a total, and an approval does not lift it', async () => {
  const s = await shop(TOTAL);
  const { send, say } = s.open({ store: Object.assign(Object.create(store), { actions: undefined }) });
  const order = await s.order();
  await s.answer((await send(order)).receipt, 'APPROVED');
  expect([await say(order), await s.used()]).toEqual([
    'REVIEW CONSTRAINT_REQUIRES_EVALUATOR:maxTotalAmount',
    '0.00',
  ]);
});

test('a second store of the same receiver neither runs a reserved envelope again nor gives it back', async () => {
  const s = await shop(TOTAL);
  const [order, running] = [await s.order(), gate()];
  const first = s.open().say(order, async (allowed) => (await running.pass(), s.book(allowed)));
  await running.reached;
  expect(await s.open({ store: await openStore(await newStorePlace()) }).say(order)).toBe(
    'DENY REPLAY_DETECTED',
  );
  running.release();
  expect([await first, await s.used(), s.errors]).toEqual([
    RAN,
    '100.00',
    [expect.stringContaining('share one store')],
  ]);
});
