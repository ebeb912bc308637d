import fc from 'fast-check';
import { digestOf } from '#hacp';
import { AUDIENCE, party, usd } from '../../support/cast.js';
import { eventually } from '../../support/processes.js';
import { IS_QUICK } from '../../support/quick.js';
import {
  askAlways,
  away,
  failWrite,
  full,
  gate,
  market,
  newStorePlace,
  openStore,
  RAN,
  TOTAL,
} from '../../support/receiver.js';

const { ledger, store, otherStore, shop, delivered, expectCleanAudit } = await market();

const QUICK_LEASE = { leaseMs: 100, idempotent: true };

// The writes are: 1 the nonce, 2 the ALLOW, 3 the outcome.
test.each([
  [1, false, false, RAN, 1, '100.00'],
  [1, true, false, RAN, 1, '100.00'],
  [1, true, true, RAN, 1, '100.00'],
  [2, false, false, RAN, 1, '100.00'],
  [2, false, true, RAN, 1, '100.00'],
  [2, true, false, 'ALLOW WITHIN_SCOPE FAILED again', 0, '0.00'],
  [2, true, true, 'ALLOW WITHIN_SCOPE UNKNOWN again', 0, '100.00'],
  [3, false, false, `${RAN} again`, 1, '100.00'],
  [3, false, true, 'ALLOW WITHIN_SCOPE UNKNOWN again', 1, '100.00'],
  [3, true, false, `${RAN} again`, 1, '100.00'],
  [3, true, true, `${RAN} again`, 1, '100.00'],
])(
  'write %i fails (made: %s, dies: %s), and a retry gets %s',
  async (n, isMade, dies, expected, runs, used) => {
    const s = await shop(TOTAL);
    const order = await s.order();
    const first = s.open(dies ? QUICK_LEASE : { idempotent: true });
    failWrite(first, n, { isMade, dies });
    const answer = await first.say(order).catch(({ message }) => message);
    expect(answer).toBe(n === 3 ? RAN : 'the disk is full');
    await first.receiver.close();
    const retried = await s.open({ idempotent: true, store: otherStore }).say(order);
    expect([retried, s.ran.length, await s.used()]).toEqual([expected, runs, used]);
  },
);

// An approved action's writes are the same three, from the row of its REVIEW.
test.each([
  [1, false, 'SUCCEEDED', 1],
  [1, true, 'SUCCEEDED', 1],
  [2, false, 'SUCCEEDED', 1],
  [2, true, 'UNKNOWN again', 0],
  [3, false, 'UNKNOWN again', 1],
  [3, true, 'SUCCEEDED again', 1],
])(
  'after an approval it dies at write %i (made: %s), and a retry gets %s',
  async (n, isMade, ending, runs) => {
    const s = await shop(TOTAL);
    const [first, order] = [s.open({ ...QUICK_LEASE, policy: askAlways }), await s.order()];
    await s.answer((await first.send(order)).receipt, 'APPROVED');
    await delivered();
    failWrite(first, n, { isMade, dies: true });
    await first.send(order).catch(() => undefined);
    await first.receiver.close();
    const retried = await s.open({ idempotent: true, policy: askAlways, store: otherStore }).say(order);
    expect([retried, s.ran.length, await s.used()]).toEqual([
      `ALLOW HUMAN_APPROVED ${ending}`,
      runs,
      '100.00',
    ]);
  },
);

test('a reservation whose action never started is given back, and its slow holder can no longer run it', async () => {
  const s = await shop(TOTAL);
  const [slow, order, reserved] = [s.open({ leaseMs: 100 }), await s.order(), gate()];
  slow.actions.renew = slow.actions.due = full;
  slow.client.reserve = async (...args) => {
    const granted = await ledger.client.reserve(...args);
    await reserved.pass();
    return granted;
  };
  const answer = slow.say(order);
  await reserved.reached;
  expect(await s.used()).toBe('100.00');
  s.open({ leaseMs: 100, store: otherStore });
  await eventually(async () => expect(await s.used()).toBe('0.00'));
  reserved.release();
  expect([await answer, s.ran]).toEqual(['DENY RESERVATION_RELEASED again', []]);
  await expectCleanAudit(s);
});

test('a reservation that arrives after it was given back holds nothing', async () => {
  const s = await shop(TOTAL);
  const [{ client, send }, order, delayed] = [s.open({ leaseMs: 100 }), await s.order(), []];
  client.reserve = (...args) => (delayed.push(args), away());
  await expect(send(order)).rejects.toThrow('away');
  await eventually(async () => expect(await s.outcomes(order)).toMatchObject([{ result: 'FAILED' }]));
  await expect(ledger.client.reserve(...delayed[0])).rejects.toMatchObject({ code: 'ALREADY_SETTLED' });
  expect([await s.used(), s.ran]).toEqual(['0.00', []]);
});

test('a slow action that lost its lease is unknown until it ends, and its own outcome then counts', async () => {
  const s = await shop(TOTAL);
  const [slow, order, running] = [s.open(QUICK_LEASE), await s.order(), gate()];
  slow.actions.renew = full;
  slow.actions.due = async () => [];
  const answer = slow.say(order, async () => (await running.pass(), { outcome: 'FAILED' }));
  await running.reached;
  const other = s.open({ ...QUICK_LEASE, store: otherStore });
  await eventually(async () => expect(await s.outcomes(order)).toMatchObject([{ result: 'UNKNOWN' }]));
  running.release();
  expect([await answer, await other.say(order), await s.used()]).toEqual([
    'ALLOW WITHIN_SCOPE FAILED',
    'ALLOW WITHIN_SCOPE FAILED again',
    '0.00',
  ]);
});

test('an operator settles an unknown outcome, once', async () => {
  const s = await shop(TOTAL);
  const [{ send, say }, { receiver }] = [s.open({ idempotent: true }), s.open({ store: otherStore })];
  const order = await s.order();
  const { receipt } = await send(order, () => ({ outcome: 'UNKNOWN' }));
  const { actionDigest } = receipt;
  expect(await receiver.unsettled()).toEqual([{ actionDigest, envelope: order, receipt }]);
  await expect(receiver.unsettled({ limit: -1 })).rejects.toThrow('limit must be');
  const settle = (...args) =>
    receiver.settle(...args).then(
      () => 'settled',
      ({ code }) => code,
    );
  expect([
    await settle(digestOf('another'), { outcome: 'FAILED' }),
    await settle('\0', { outcome: 'FAILED' }),
    await settle(actionDigest, { outcome: 'UNKNOWN' }),
    await settle(actionDigest, { outcome: 'SUCCEEDED', amount: usd('101') }),
    await settle(actionDigest, { outcome: 'SUCCEEDED', amount: usd('40') }),
    await settle(actionDigest, { outcome: 'FAILED' }),
  ]).toEqual(['NOT_FOUND', 'NOT_FOUND', 'BAD_REQUEST', 'BAD_REQUEST', 'settled', 'ALREADY_SETTLED']);
  expect([await receiver.unsettled(), await s.used(), await say(order)]).toEqual([
    [],
    '40.00',
    `${RAN} again`,
  ]);
});

test("an outcome outlives a restart and the retirement of the receiver's key", async () => {
  const s = await shop(TOTAL);
  const own = await openStore(await newStorePlace());
  const [before, order] = [s.open({ store: own }), await s.order()];
  await before.receiver.outbox.stop();
  before.client.record = away;
  await before.send(order, () => ({ outcome: 'FAILED' }));
  const signer = party('air', { audiences: [AUDIENCE] }, s.airline.id);
  signer.key.verificationMethod = `${s.airline.id}#2`;
  await ledger.register([signer]);
  await ledger.client.retireKey({ verificationMethod: s.airline.verificationMethod, reason: 'rotated' });
  s.open({ store: own, signer });
  await eventually(async () => expect(await s.used()).toBe('0.00'));
  await eventually(async () => expect(await own.due(Number.MAX_SAFE_INTEGER, 9)).toEqual([]));
});

test('whatever fails while receivers race, an action runs at most once, and what may have run stays counted', async () => {
  const mishap = fc.record({
    write: fc.integer({ min: 1, max: 9 }),
    isMade: fc.boolean(),
    dies: fc.boolean(),
  });
  const plan = fc.record({
    outcome: fc.constantFrom('SUCCEEDED', 'FAILED', 'UNKNOWN'),
    isReviewed: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(mishap, { minLength: 3, maxLength: 3 }),
    fc.array(plan, { minLength: 4, maxLength: 4 }),
    async (mishaps, plans) => {
      const s = await shop(TOTAL);
      const healthy = s.open({ idempotent: true, retryWaitMs: 60_000 });
      const orders = await Promise.all(plans.map(() => s.order()));
      for (const [i, order] of orders.entries())
        if (plans[i].isReviewed)
          await s.answer((await healthy.send(order, s.book, { policy: askAlways })).receipt, 'APPROVED');
      await delivered();
      const send = (receiver, i) =>
        receiver.send(orders[i], (allowed) => ({ ...s.book(allowed), outcome: plans[i].outcome }));

      const racing = mishaps.map(({ write, ...how }, i) => {
        const opened = s.open({ ...QUICK_LEASE, store: i % 2 ? store : otherStore });
        failWrite(opened, write, how);
        return opened;
      });
      await Promise.allSettled(racing.flatMap((receiver) => orders.map((_, i) => send(receiver, i))));
      await Promise.all(racing.map(({ receiver }) => receiver.close()));
      const answers = [];
      for (const i of orders.keys()) answers.push(await send(healthy, i));
      await delivered();

      expect(new Set(s.ran).size).toBe(s.ran.length);
      const isCounted = ({ outcome }) => outcome === 'SUCCEEDED' || outcome === 'UNKNOWN';
      for (const [i, answer] of answers.entries())
        if (s.ran.includes(orders[i].id) && isCounted(plans[i])) expect(isCounted(answer)).toBe(true);
      const counted = answers.filter(isCounted).length;
      expect([counted <= 2, Number(await s.used())]).toEqual([true, 100 * counted]);
      await expectCleanAudit(s);
      await healthy.receiver.close();
    },
  );
  await fc.assert(property, {
    seed: Number(process.env.TEST_SEED ?? 14),
    numRuns: IS_QUICK ? 4 : 30,
    endOnFailure: true,
  });
});
