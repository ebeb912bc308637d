import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { digestOf } from '#hacp';
import { expressHandler } from '#receiver';
import { send as sendAsAgent } from '../../../libs/agent/src/send.js';
import { HEADERS } from '../../support/airline.js';
import { AUDIENCE, revoke } from '../../support/cast.js';
import { atEnd, eventually } from '../../support/processes.js';
import { askAlways, gate, gist, market, RAN, TARGET, TOTAL } from '../../support/receiver.js';

const { ledger, store, otherStore, shop } = await market();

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
  const failed = { error: { code: 'ACTION_FAILED' }, outcome: 'FAILED' };
  expect(await twice(({ report }) => report({ outcome: 'FAILED' }))).toMatchObject([
    [500, null, failed],
    [500, 'true', failed],
  ]);
  expect(await twice(() => Promise.reject(new Error('boom')))).toMatchObject([
    'boom',
    [500, 'true', { error: { code: 'OUTCOME_UNKNOWN' } }],
  ]);
  expect(await s.used()).toBe('20.00');
});

test.each([
  ['by itself', undefined, {}, 1],
  ['with a result for retries', undefined, { idempotent: true }, 2],
  ['under a total', TOTAL, { idempotent: true }, 3],
])('an action %s takes few writes, and a repeat none', async (_, terms, options, expected) => {
  const s = await shop(terms);
  const [{ say, actions }, order] = [s.open(options), await s.order()];
  let writes = 0;
  actions.commit = (change) => (writes++, store.actions.commit(change));
  expect(await say(order)).toBe(RAN);
  await say(order);
  expect(writes).toBe(expected);
});

test("the agent's kit takes neither a failure nor an unknown outcome for a success", async () => {
  const s = await shop();
  const { receiver } = s.open({ idempotent: true, authenticate: () => s.sub.id });
  let perform;
  const server = createServer(expressHandler(receiver.protect((allowed) => perform(allowed))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/flights/1`;
  async function twice(how) {
    const order = await s.order();
    perform = how;
    const post = () =>
      sendAsAgent(ledger.client, s.child, order, { url }).then(
        ({ outcome }) => outcome,
        ({ code }) => code,
      );
    return [await post(), await post()];
  }
  expect([
    await twice(({ report }) => (report({ outcome: 'FAILED' }), { soldOut: true })),
    await twice(({ report }) => (report({ outcome: 'UNKNOWN' }), { timedOut: true })),
    await twice(() => Promise.reject(new Error('boom'))),
  ]).toEqual([['FAILED', 'FAILED'], ...Array(2).fill(['OUTCOME_UNKNOWN', 'OUTCOME_UNKNOWN'])]);
});
