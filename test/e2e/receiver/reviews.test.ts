import { CLOCK_SKEW_MS, digestOf } from '#hacp';
import { act, AUDIENCE, decide, fromNow, HOUR, party, revoke } from '../../support/cast.js';
import { askAlways, market, policyOf, RAN, TOTAL } from '../../support/receiver.js';

const { ledger, store, otherStore, shop, delivered, expectCleanAudit } = await market();

const SEAT = { constraints: { ...TOTAL.constraints, seat: 'aisle' } };
const APPROVED = 'ALLOW HUMAN_APPROVED SUCCEEDED';
const supersede = async (s) => ledger.client.record(await decide(s.alice, { supersedes: [s.decision.id] }));

async function reviewed(terms, options, value) {
  const s = await shop(terms);
  const [opened, order] = [s.open(options), await s.order(value)];
  const { receipt } = await opened.send(order);
  expect(receipt.verdict).toBe('REVIEW');
  await delivered();
  return { s, ...opened, order, receipt };
}

test.each([
  ['a constraint', SEAT, {}],
  ['a policy', TOTAL, { policy: askAlways }],
  ['a constraint and a policy', { constraints: { seat: 'aisle' } }, { policy: askAlways }],
])('a REVIEW for %s is asked once, and an approval runs it once', async (_, terms, options) => {
  const { s, send, say, order, receipt } = await reviewed(terms, options);
  await s.answer(receipt, 'APPROVED', { by: s.sub });
  await s.answer({ ...receipt, id: 'another' }, 'APPROVED');
  expect(await send(order)).toEqual({ receipt, repeated: true });
  await s.answer(receipt, 'APPROVED');
  expect(await say(order, s.book, { target: `${AUDIENCE}/flights/2` })).toBe('DENY TARGET_MISMATCH');
  expect(
    await say(order, s.book, { policy: policyOf(() => ({ verdict: 'DENY', reasonCodes: ['NO'] })) }),
  ).toBe('DENY NO');
  const other = s.open({ ...options, store: otherStore });
  expect((await Promise.all([say(order), other.say(order), say(order)])).sort()).toEqual([
    APPROVED,
    'DENY REPLAY_DETECTED',
    'DENY REPLAY_DETECTED',
  ]);
  await expectCleanAudit(s);
});

test("a call's own policy is heard before the person is asked", async () => {
  const s = await shop(SEAT);
  const ask = async (policy) => (await s.open().send(await s.order(), s.book, { policy })).receipt;
  expect([await ask(askAlways), await ask(policyOf(() => ({ verdict: 'DENY' })))]).toMatchObject([
    { verdict: 'REVIEW', reasonCodes: ['CONSTRAINT_REQUIRES_EVALUATOR:seat', 'ASK'] },
    { verdict: 'DENY' },
  ]);
});

test("an approval's notAfter replaces the envelope's age limit", async () => {
  const s = await shop(SEAT);
  const order = await s.order('100', { createdAt: fromNow(-HOUR) });
  const { receipt } = await s.open({ maxEnvelopeAgeMs: 2 * HOUR }).send(order);
  await delivered();
  const { say } = s.open();
  expect(await say(order)).toMatch(/^REVIEW .* again$/);
  await s.answer(receipt, 'APPROVED');
  expect(await say(order)).toBe(APPROVED);
});

test.each([
  ['HUMAN_REFUSED', (s, receipt) => s.answer(receipt, 'REFUSED')],
  ['APPROVAL_EXPIRED', (s, receipt) => s.answer(receipt, 'APPROVED', { notAfter: fromNow(-1) })],
  ['MANDATE_REVOKED', async (s) => ledger.client.record(await revoke(s.child, s.alice))],
  [
    'APPROVAL_KEY_NOT_VALID',
    async (s, receipt) => {
      const phone = party('alice', {}, s.alice.id);
      phone.verificationMethod = phone.key.verificationMethod = `${s.alice.id}#phone`;
      await ledger.register([phone]);
      await s.answer(receipt, 'APPROVED', { by: phone });
      await ledger.client.markKeyCompromised({
        verificationMethod: phone.verificationMethod,
        reason: 'lost',
      });
    },
  ],
])('after %s, a later approval changes nothing', async (code, end) => {
  const { s, say, order, receipt } = await reviewed(SEAT);
  await end(s, receipt);
  await s.answer(receipt, 'APPROVED');
  expect([await say(order), await say(order), await s.used()]).toEqual([
    `DENY ${code}`,
    `DENY ${code}`,
    '0.00',
  ]);
});

test("a review is not taken on the ledger's word", async () => {
  const { s, send, client, order, receipt } = await reviewed(SEAT);
  const own = await s.answer(receipt, 'APPROVED', { by: s.sub });
  client.reviews = async () => [own];
  expect(await send(order)).toEqual({ receipt, repeated: true });
  client.reviews = async () => [{ ...own, reviewer: s.alice.id }];
  await expect(send(order)).rejects.toThrow('did not sign');
  const proof = { ...own.proof, verificationMethod: s.alice.verificationMethod };
  client.reviews = async () => [{ ...own, reviewer: s.alice.id, proof }];
  await expect(send(order)).rejects.toThrow('did not sign');
});

test('an approval does not lift a total, and still stands once there is room', async () => {
  const { s, say, send, receiver, order, receipt } = await reviewed(TOTAL, { policy: askAlways }, '200');
  const policy = policyOf(() => ({ verdict: 'ALLOW' }));
  const blocking = await send(await s.order(), () => ({ outcome: 'UNKNOWN' }), { policy });
  await s.answer(receipt, 'APPROVED');
  expect(await say(order)).toBe('DENY BUDGET_EXCEEDED');
  await receiver.settle(blocking.receipt.actionDigest, { outcome: 'FAILED' });
  expect([await say(order), await s.used()]).toEqual([APPROVED, '200.00']);
  await expectCleanAudit(s);
});

test('supersession is a new question only if the person has not seen it', async () => {
  const { s, send, say, order, receipt } = await reviewed(SEAT);
  await s.answer(receipt, 'APPROVED');
  await supersede(s);
  const second = await send(order);
  expect(second.receipt.reasonCodes).toEqual(['DECISION_SUPERSEDED', 'CONSTRAINT_REQUIRES_EVALUATOR:seat']);
  expect(await send(order)).toEqual({ ...second, repeated: true });
  await s.answer(second.receipt, 'APPROVED');
  expect(await say(order)).toBe(APPROVED);
});

test('an envelope that has run, or whose nonce another has spent, cannot run through a review', async () => {
  const s = await shop({ constraints: { maxQuantity: 1 } });
  const [{ send, say }, unclear] = [s.open({ keepResultsMs: 0 }), await s.order()];
  const { receipt } = await send(unclear);
  const clear = await act(s.child, s.sub, { quantity: 1 }, { nonce: unclear.nonce });
  expect(await say(clear)).toBe(RAN);
  await s.answer(receipt, 'APPROVED');
  await supersede(s);
  await store.actions.purge(Date.now() + 1);
  expect([await say(unclear), await say(clear)]).toEqual(['DENY REPLAY_DETECTED', 'DENY REPLAY_DETECTED']);
});

test('a review, and the mark of an action that ran after one, last as long as the Mandate is honoured', async () => {
  const { s, say, order, receipt } = await reviewed(SEAT, { keepResultsMs: 0 });
  const honouredUntil = Date.parse(s.child.notAfter) + CLOCK_SKEW_MS;
  await store.actions.purge(honouredUntil);
  await s.answer(receipt, 'APPROVED', { notAfter: s.child.notAfter });
  expect(await say(order)).toBe(APPROVED);
  await store.actions.purge(honouredUntil);
  expect([(await store.actions.find(digestOf(order))).stored, await say(order), s.ran.length]).toEqual([
    undefined,
    'DENY REPLAY_DETECTED',
    1,
  ]);
});
