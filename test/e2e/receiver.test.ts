import { setTimeout as sleep } from 'node:timers/promises';
import { LedgerError, RevocationMirror } from '#client';
import { digestOf } from '#hacp';
import { staple } from '#receiver';
import { HEADERS } from '../support/airline.js';
import { act, AUDIENCE, decide, fromNow, HOUR, party, revoke, usd } from '../support/cast.js';
import { start } from '../support/in-process.js';
import { ADMIN, newPlace } from '../support/ledger.js';
import { atEnd, eventually } from '../support/processes.js';
import { gist, newStorePlace, openStore, shop as newShop, TARGET, TOTAL } from '../support/receiver.js';

const ledger = await start(await newPlace());
const place = await newStorePlace();
// Two connections to one store, as two processes would have.
const [store, otherStore] = [await openStore(place), await openStore(place)];

const opened = [];
async function shop(terms) {
  const made = await newShop(ledger, store, terms);
  return { ...made, open: (options) => opened[opened.push(made.open(options)) - 1] };
}
afterEach(async () => {
  for (const { receiver } of opened.splice(0)) await receiver.close();
});

const RAN = 'ALLOW WITHIN_SCOPE SUCCEEDED';
const away = () => Promise.reject(new LedgerError(0, 'LEDGER_UNREACHABLE', 'away'));
const policyOf = (evaluate) => ({ version: 'own@1', evaluate });
const askAlways = policyOf(() => ({ verdict: 'REVIEW', reasonCodes: ['ASK'] }));
const delivered = () => eventually(async () => expect(await store.due(Date.now(), 1)).toEqual([]));

async function expectCleanAudit({ alice }) {
  await delivered();
  const report = await ledger.verify(await ledger.bundle({ principal: alice.id }));
  expect(report.findings.filter(({ severity }) => severity === 'violation')).toEqual([]);
}

/** Holds a call up until `release`. */
function gate() {
  let reach, release;
  const reached = new Promise((resolve) => (reach = resolve));
  const released = new Promise((resolve) => (release = resolve));
  return { reached, release, pass: () => (reach(), released) };
}

describe('totals', () => {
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
      (await ledger.client.search({ actionDigest: digestOf(order) })).items
        .map(({ leaf }) => leaf.kind)
        .sort();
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
});

describe('failures', () => {
  const QUICK_LEASE = { leaseMs: 100, idempotent: true };
  const full = () => Promise.reject(new Error('the disk is full'));

  /** Fails a receiver's nth write, before or after it is made. If it dies there, its store and ledger never answer again. */
  function failWrite({ actions, client }, n, { isMade, dies }) {
    let writes = 0;
    actions.commit = async (change) => {
      if (++writes !== n) return store.actions.commit(change);
      if (isMade) await store.actions.commit(change);
      if (dies)
        Object.assign(actions, { commit: full, find: full, renew: full, due: full }) &&
          (client.record = away);
      return full();
    };
  }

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
});

describe('retries', () => {
  test.each([
    ['no total', undefined],
    ['a total', TOTAL],
  ])('under %s, copies that race run once, and get one answer or REPLAY_DETECTED', async (_, terms) => {
    const s = await shop(terms);
    const race = async (options) => {
      const [order, receivers] = [
        await s.order(),
        [s.open(options), s.open({ ...options, store: otherStore })],
      ];
      return Promise.all(Array.from({ length: 8 }, (_, i) => receivers[i % 2].send(order)));
    };
    const same = await race({ idempotent: true, retryWaitMs: 60_000 });
    expect(same.map(gist).sort()).toEqual([RAN, ...Array(7).fill(`${RAN} again`)]);
    expect(new Set(same.map(({ receipt, result }) => digestOf([receipt, result]))).size).toBe(1);
    expect((await race({})).map(gist).sort()).toEqual([RAN, ...Array(7).fill('DENY REPLAY_DETECTED')]);
    expect(s.ran).toHaveLength(2);
  });

  test('a result goes only to its agent at its target, whatever has been revoked since', async () => {
    const s = await shop();
    const [{ send, say }, order] = [s.open({ idempotent: true }), await s.order()];
    const first = await send(order);
    const others = [
      await send(order, s.book, { authenticatedAgent: s.agent.id }),
      await send(order, s.book, { target: `${AUDIENCE}/flights/2` }),
      await send(await s.order('1', { nonce: order.nonce })),
    ];
    expect(others.map((answer) => [gist(answer), answer.result])).toEqual(
      ['AGENT_AUTHENTICATION_FAILED', 'TARGET_MISMATCH', 'REPLAY_DETECTED'].map((code) => [
        `DENY ${code}`,
        undefined,
      ]),
    );
    await ledger.client.record(await revoke(s.root, s.alice));
    expect([await send(order), await say(await s.order())]).toEqual([
      { ...first, repeated: true },
      'DENY MANDATE_REVOKED',
    ]);
  });

  test('a retry of a running action is told so, and it cannot be settled', async () => {
    const s = await shop();
    const [order, running] = [await s.order(), gate()];
    const [first, other] = [
      s.open({ idempotent: true }),
      s.open({ idempotent: true, retryWaitMs: 20, store: otherStore }),
    ];
    const answer = first.say(order, async (allowed) => (await running.pass(), s.book(allowed)));
    await running.reached;
    await expect(other.send(order)).rejects.toMatchObject({ code: 'ACTION_IN_PROGRESS' });
    await expect(other.receiver.settle(digestOf(order), { outcome: 'FAILED' })).rejects.toMatchObject({
      code: 'ACTION_IN_PROGRESS',
    });
    running.release();
    expect([await answer, await other.say(order)]).toEqual([RAN, `${RAN} again`]);
  });

  test('a long action keeps renewing its lease', async () => {
    const s = await shop();
    const [{ say, actions }, order] = [s.open({ idempotent: true, leaseMs: 100 }), await s.order()];
    actions.due = async () => [];
    const leaseEnd = async () => (await otherStore.actions.find(digestOf(order))).stored.dueAt;
    const answer = await say(order, async (allowed) => {
      const first = await leaseEnd();
      await eventually(async () => expect(await leaseEnd()).toBeGreaterThan(first + 100));
      return s.book(allowed);
    });
    expect(answer).toBe(RAN);
  });

  test('results are bounded and purged, and what is unknown or under review is kept', async () => {
    const s = await shop();
    const options = { idempotent: true, maxResultBytes: 20 };
    const [large, brief, unknown, reviewed] = await Promise.all([1, 2, 3, 4].map(() => s.order()));
    const keeping = s.open(options);
    expect(
      (await keeping.send(large, () => ({ outcome: 'SUCCEEDED', result: 'x'.repeat(20) }))).result,
    ).toHaveLength(20);
    expect(await keeping.send(large)).toMatchObject({ outcome: 'SUCCEEDED', result: undefined });

    const { say } = s.open({ ...options, keepResultsMs: 0 });
    await say(unknown, () => ({ outcome: 'UNKNOWN' }));
    await say(reviewed, s.book, { policy: askAlways });
    await say(brief);
    await sleep(2);
    s.open();
    await eventually(async () => expect(await say(brief)).toBe('DENY REPLAY_DETECTED'));
    expect([await say(unknown), await say(reviewed), s.ran]).toEqual([
      'ALLOW WITHIN_SCOPE UNKNOWN again',
      'REVIEW ASK again',
      [brief.id],
    ]);
  });

  test('over HTTP a retry gets the first response, and an action that threw is never shown as a success', async () => {
    const s = await shop(TOTAL);
    const { receiver } = s.open({ idempotent: true, authenticate: () => s.sub.id });
    async function twice(perform) {
      const body = JSON.stringify(await s.order('10'));
      const post = () =>
        receiver
          .protect(perform)(new Request(TARGET, { method: 'POST', headers: HEADERS, body }))
          .then(
            async (r) => [r.status, r.headers.get('hacp-repeated'), await r.json()],
            ({ message }) => message,
          );
      return [await post(), await post()];
    }
    expect(await twice(() => Response.json({ n: s.ran.push(1) }, { status: 201 }))).toEqual([
      [201, null, { n: 1 }],
      [201, 'true', { n: 1 }],
    ]);
    const soldOut = { soldOut: true, outcome: 'FAILED', receipt: { verdict: 'ALLOW' } };
    expect(await twice(({ report }) => (report({ outcome: 'FAILED' }), { soldOut: true }))).toMatchObject([
      [200, null, soldOut],
      [200, 'true', soldOut],
    ]);
    expect(await twice(() => Promise.reject(new Error('boom')))).toMatchObject([
      'boom',
      [500, 'true', { error: { code: 'OUTCOME_UNKNOWN' } }],
    ]);
    expect(await s.used()).toBe('20.00');
  });
});

describe('reviews', () => {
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
});

describe("the envelope's key", () => {
  async function mirror() {
    const { url, verifierKey } = ledger;
    const started = new RevocationMirror({ url, token: ADMIN, verifierKey }).start();
    atEnd(() => started.stop());
    return started.ready();
  }
  const compromise = ({ sub }) =>
    ledger.client.markKeyCompromised({ verificationMethod: sub.verificationMethod, reason: 'stolen' });
  const retire = ({ sub }) =>
    ledger.client.retireKey({ verificationMethod: sub.verificationMethod, reason: 'rotated' });
  const REFUSED = 'DENY ACTION_SIGNER_NOT_AUTHORIZED';

  test.each([
    ['compromised', compromise],
    ['retired', retire],
  ])(
    'once %s, it is refused at once by status and under a total, and within its age by a staple',
    async (_, end) => {
      const [s, limited] = [await shop(), await shop(TOTAL)];
      const [byStatus, byStaple] = [s.open(), s.open({ revocation: { stapledMaxAgeMs: 300 } })];
      const cached = limited.open({ revocation: { stapledMaxAgeMs: HOUR } });
      const stapled = async ({ say }, cast) =>
        say(await cast.order(), cast.book, { status: staple(await ledger.client.status(cast.child.id)) });
      await eventually(async () => expect(await stapled(byStaple, s)).toBe(RAN));
      expect([await byStatus.say(await s.order()), await stapled(cached, limited)]).toEqual([RAN, RAN]);
      await Promise.all([end(s), end(limited)]);
      expect([await byStatus.say(await s.order()), await stapled(cached, limited)]).toEqual([
        REFUSED,
        'DENY ACTION_DENIED',
      ]);
      await sleep(300);
      expect(await stapled(byStaple, s)).toBe(REFUSED);
    },
  );

  test('a mirror refuses a compromised key as soon as the feed tells of it', async () => {
    const [s, watching] = [await shop(), await mirror()];
    const { say } = s.open({ revocation: { mirror: watching } });
    expect(await say(await s.order())).toBe(RAN);
    const { count } = watching;
    await compromise(s);
    await eventually(() => expect(watching.count).toBeGreaterThan(count));
    expect(await say(await s.order())).toBe('DENY MANDATE_REVOKED');
  });

  test('with the ledger away, a mirror lets known chains go on, but not under a total', async () => {
    const revocation = { mirror: await mirror() };
    const answers = [];
    for (const terms of [undefined, TOTAL]) {
      const s = await shop(terms);
      const { say, client } = s.open({ revocation });
      await say(await s.order());
      client.transport.send = away;
      const order = await s.order();
      answers.push(await say(order).catch(({ code }) => code));
      delete client.transport.send;
      answers.push(await say(order));
    }
    expect(answers).toEqual([RAN, 'DENY REPLAY_DETECTED', 'LEDGER_UNREACHABLE', RAN]);
  });
});
