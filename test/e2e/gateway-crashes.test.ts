import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { digestOf } from '#hacp';
import { usd } from '../support/cast.js';
import { json, openApi, shopOn } from '../support/gateway.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { lyingRelay } from '../support/lying-relay.js';
import { eventually } from '../support/processes.js';
import { loadTest, slowTest } from '../support/quick.js';

const IS_POSTGRES = globalThis.BACKEND === 'postgres';
const ledger = await start(await newPlace('sqlite'));
const shop = await shopOn(ledger);
const { api } = shop;
const relay = await lyingRelay(ledger.url);
const config = await shop.configure({ revocation: 'status', limits: { leaseMs: 1000 } });
const setLease = (ms) =>
  writeFileSync(config, readFileSync(config, 'utf8').replace(/(?<="leaseMs": )\d+/, ms));

/** Keeps every writer out of the gateway's store, and gives the function that lets them in again. */
async function lockStore() {
  if (!IS_POSTGRES) {
    const db = new Sqlite(join(dirname(config), 'gateway.db')).exec('begin immediate');
    return () => db.close();
  }
  const client = new pg.Client(JSON.parse(readFileSync(config, 'utf8')).store);
  await client.connect();
  const { rows } = await client.query(
    "select format('%I.%I', schemaname, tablename) as name from pg_tables where tablename like 'hacp%'",
  );
  await client.query(`begin; lock ${rows.map(({ name }) => name).join()} in exclusive mode`);
  return async () => {
    // A statement that waits for the lock would otherwise outlive the process that sent it.
    await client.query(
      'select pg_terminate_backend(pid, 5000) from pg_stat_activity where pg_backend_pid() = any(pg_blocking_pids(pid))',
    );
    await client.end();
  };
}

/** The relay passes everything on, but calls `hold` before and after the ledger sees a call. */
function relayWith(hold = () => undefined) {
  relay.intercept = async (call, response) => {
    await hold(call, 'before');
    const answer = await call.forward();
    await hold(call, 'after');
    return response
      .writeHead(answer.status, { 'content-type': answer.headers.get('content-type') })
      .end(await answer.text());
  };
}

const runsOf = (envelope) =>
  api.requests.filter(({ headers }) => headers['hacp-action-digest'] === digestOf(envelope)).length;
const never = new Promise(() => undefined);
const newOrder = async () => {
  const grant = await shop.grant({ maxTotalAmount: usd('100') });
  return { ...grant, envelope: await grant.order(40) };
};

describe('killed', () => {
  // One process is killed, with an action held at each of these steps.
  const STEPS = [
    ['with the nonce spent', 'SUCCEEDED', 1],
    ['with the reservation granted, and not heard of', 'SUCCEEDED', 1],
    ['with the Receipt not yet stored', 'SUCCEEDED', 1],
    ['with the request on its way', 'UNKNOWN', 0],
    ['while the upstream works', 'UNKNOWN', 1],
    ['with the result not yet stored', 'UNKNOWN', 1],
    ['with the outcome not yet reported', 'SUCCEEDED', 1],
  ];
  let orders, abandoned, unlimited, gateway, answers;

  beforeAll(async () => {
    [abandoned, ...orders] = await Promise.all([newOrder(), ...STEPS.map(newOrder)]);
    const [spent, granted, unstored, travelling, working, answered, unreported] = orders.map(
      ({ envelope }) => envelope,
    );
    unlimited = await (await shop.grant()).order(40);
    const held = new Set();
    const hold = (envelope, until = never) => (held.add(envelope), until);
    let goOn;
    const storeIsLocked = new Promise((resolve) => (goOn = resolve));

    relayWith(({ url, body = '' }, when) => {
      const isOf = (envelope) => body.includes(digestOf(envelope));
      if (url !== '/v1/reservations')
        return body.includes('"outcome"') && isOf(unreported) && hold(unreported);
      if (when === 'before') return isOf(spent) && hold(spent);
      if (isOf(abandoned.envelope)) return hold(abandoned.envelope);
      return (isOf(granted) && hold(granted)) || (isOf(unstored) && hold(unstored, storeIsLocked));
    });
    api.answer = async (response, { headers }) => {
      for (const envelope of [working, unlimited])
        if (headers['hacp-action-digest'] === digestOf(envelope)) await hold(envelope);
      if (headers['hacp-action-digest'] === digestOf(answered)) await hold(answered, storeIsLocked);
      json(response, 201, { placed: true });
    };
    const doomed = await shop.serve(config, relay.url);
    const send = (envelope) => void doomed.send(envelope).catch(() => undefined);

    // The API's first connection is never read, as if the network had lost what was sent on it.
    const accepting = api.server.listeners('connection');
    api.server.removeAllListeners('connection');
    send(travelling);
    const [lost] = await once(api.server, 'connection');
    for (const listener of accepting) api.server.on('connection', listener);
    [spent, granted, unstored, working, answered, unreported, abandoned.envelope, unlimited].forEach(send);
    await eventually(() => expect(held.size).toBe(8));
    expect(await abandoned.used()).toBe(40);
    const unlock = await lockStore();
    goOn();
    // This lets the two reach the store. Killed sooner, they would end the same.
    await sleep(100);
    await doomed.stop('SIGKILL');
    await unlock();
    lost.destroy();

    relayWith();
    api.answer = (response) => json(response, 201, { placed: true });
    // A longer lease leaves the agents time to send again before their reservations are given back.
    setLease(60_000);
    gateway = await shop.start(config);
    const resend = ({ envelope }) =>
      eventually(async () => {
        const answer = await gateway.send(envelope);
        expect(answer.error).toBeUndefined();
        return answer;
      });
    answers = await Promise.all(orders.map(resend));
    // This replica looks for interrupted actions often, so the tests need not wait for the other's turn.
    setLease(200);
    await shop.start(config);
  });

  test('with a reservation that nobody comes back for, it is given back, and never runs', async () => {
    await eventually(async () => expect(await abandoned.used()).toBe(0));
    expect((await gateway.send(abandoned.envelope)).receipt.reasonCodes).toEqual(['RESERVATION_RELEASED']);
    expect(runsOf(abandoned.envelope)).toBe(0);
  });

  test.each(STEPS.map((step, i) => [...step, i]))(
    '%s, a retry gives %s, and the upstream has run it %i times',
    async (_, outcome, runs, i) => {
      const { envelope, used, decision } = orders[i];
      expect(answers[i]).toMatchObject({ outcome, receipt: { verdict: 'ALLOW' } });
      expect(await gateway.send(envelope)).toMatchObject({
        outcome,
        receipt: answers[i].receipt,
        repeated: true,
      });
      const bundle = await eventually(async () => {
        const text = await ledger.bundle({ decision: decision.id });
        expect(text).toContain(outcome);
        return text;
      });
      expect([runsOf(envelope), await used()]).toEqual([runs, 40]);
      expect(
        (await ledger.verify(bundle)).findings.filter(({ severity }) => severity === 'violation'),
      ).toEqual([]);
    },
  );

  test('while the upstream works on an action under no total, that too is UNKNOWN and never runs again', async () => {
    expect(await gateway.send(unlimited)).toMatchObject({ status: 502, outcome: 'UNKNOWN', repeated: true });
    expect(runsOf(unlimited)).toBe(1);
  });

  loadTest('the operator settles what is unknown, and it still never runs again', async () => {
    const unknown = orders.slice(3, 6);
    const [lost, charged] = unknown.map(({ envelope }) => digestOf(envelope));
    const [{ stdout }, metrics] = await Promise.all([
      shop.command(config, 'unsettled'),
      gateway.get('/metrics'),
    ]);
    expect(stdout.match(/sha256:\S+/g).sort()).toEqual(
      [unlimited, ...unknown.map(({ envelope }) => envelope)].map(digestOf).sort(),
    );
    expect(metrics.bytes.toString()).toContain('hacp_gateway_unsettled 4');

    const settled = await Promise.all([
      shop.command(config, 'settle', lost, '--failed'),
      shop.command(config, 'settle', charged, '--succeeded', '--amount', 'USD 25.50'),
    ]);
    expect(settled).toMatchObject([{ code: 0 }, { code: 0 }]);
    await eventually(async () =>
      expect(await Promise.all(unknown.map(({ used }) => used()))).toEqual([0, 25.5, 40]),
    );
    expect(await gateway.send(unknown[0].envelope)).toMatchObject({ outcome: 'FAILED', repeated: true });
    expect(runsOf(unknown[0].envelope)).toBe(0);
  });
});

loadTest('with no gateway running, settle tells the ledger itself, or says that it could not', async () => {
  const own = await shop.configure();
  const [first, orders] = [await shop.start(own), [await newOrder(), await newOrder()]];
  api.answer = (response) => json(response, 500, {});
  for (const { envelope } of orders) expect((await first.send(envelope)).outcome).toBe('UNKNOWN');
  await first.close();
  const [told, untold] = orders.map(({ envelope }) => digestOf(envelope));
  const settle = (...args) => shop.command(own, 'settle', ...args);

  expect(await settle(told, '--succeeded', '--amount', '41 USD')).toMatchObject({
    stdout: '',
    stderr: expect.stringContaining('amount'),
  });
  expect(await settle(told, '--succeeded')).toMatchObject({ stdout: `Settled ${told} as SUCCEEDED.\n` });
  expect(await ledger.bundle({ decision: orders[0].decision.id })).toContain('SUCCEEDED');
  expect(await settle(told, '--failed')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('ALREADY_SETTLED'),
  });

  const gone = await openApi();
  gone.close();
  expect(await shop.commandAt(gone.url, own, 'settle', untold, '--failed')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('cannot be reached'),
  });
  expect(await orders[1].used()).toBe(40);
  await shop.start(own);
  await eventually(async () => expect(await orders[1].used()).toBe(0));
  expect(await orders[0].used()).toBe(40);
});

test('an action that was refused while the ledger could not reserve runs once when it can', async () => {
  api.reset();
  const own = await shop.start(await shop.configure({ revocation: 'status' }), { url: relay.url });
  const { envelope, used } = await newOrder();
  relayWith(
    ({ url }, when) => url === '/v1/reservations' && when === 'after' && Promise.reject(new Error('lost')),
  );
  expect([(await own.send(envelope)).status, runsOf(envelope)]).toEqual([503, 0]);
  relayWith();
  expect([(await own.send(envelope)).status, runsOf(envelope), await used()]).toEqual([200, 1, 40]);
});

test('two replicas run each envelope once, and together keep to a total', async () => {
  api.reset();
  const shared = await shop.configure();
  const replicas = [await shop.start(shared), await shop.start(shared)];
  const { order, used } = await shop.grant({ maxTotalAmount: usd('100') });
  const envelopes = await Promise.all(Array.from({ length: 10 }, () => order(30)));
  const pairs = await Promise.all(
    envelopes.map((envelope) => Promise.all(replicas.map(({ send }) => send(envelope)))),
  );
  for (const [one, other] of pairs) expect([one.receipt, one.result]).toEqual([other.receipt, other.result]);
  expect(envelopes.map(runsOf)).toEqual(pairs.map(([{ status }]) => Number(status === 200)));
  expect(pairs.filter(([{ receipt }]) => receipt.reasonCodes.includes('BUDGET_EXCEEDED'))).toHaveLength(7);
  expect([api.requests.length, await used()]).toEqual([3, 90]);
});

slowTest('a stop waits for an action whose caller has left, and keeps its result', async () => {
  const own = await shop.configure();
  const [first, { envelope }] = [await shop.start(own), await newOrder()];
  const leaving = new AbortController();
  const working = new Promise((resolve) => (api.answer = resolve));
  const sent = first.send(envelope, { signal: leaving.signal }).catch(({ name }) => name);
  const response = await working;
  leaving.abort();
  expect(await sent).toBe('AbortError');
  const closed = first.close();
  await sleep(100);
  json(response, 201, { late: true });
  await closed;
  expect(await (await shop.start(own)).send(envelope)).toMatchObject({
    result: { late: true },
    repeated: true,
  });
});

slowTest(
  'with the ledger down, it goes on from a fresh mirror where no total applies, and then fails closed',
  async () => {
    api.reset();
    const own = await start({ ...(await newPlace('sqlite')), LEDGER_FRESHNESS_SECONDS: '3' });
    const other = await shopOn(own);
    const [mirrored, asking] = await Promise.all(
      ['mirror', 'status'].map(async (revocation) => other.start(await other.configure({ revocation }))),
    );
    const [free, limited] = [await other.grant(), await other.grant({ maxTotalAmount: usd('100') })];
    const statusOf = async (at, { order }) => (await at.send(await order(1))).status;
    const statuses = () =>
      Promise.all([statusOf(mirrored, free), statusOf(mirrored, limited), statusOf(asking, free)]);
    expect(await statuses()).toEqual([200, 200, 200]);
    await own.close();
    expect(await statuses()).toEqual([200, 503, 503]);
    await eventually(async () =>
      expect(await mirrored.get('/readyz')).toMatchObject({ code: 'MIRROR_CLOSED' }),
    );
    expect(await statusOf(mirrored, free)).toBe(503);
    expect(other.api.requests).toHaveLength(4);
  },
);
