import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { createReview, digestOf } from '#hacp';
import { fromNow, HOUR, party, revoke, usd } from '../../support/cast.js';
import { API_KEY, BINDING, json, openApi, ORDERS, raw, SHOP, shopOn } from '../../support/gateway.js';
import { start } from '../../support/in-process.js';
import { newPlace } from '../../support/ledger.js';
import { eventually, tempFile } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';

const ledger = await start(await newPlace());
const shop = await shopOn(ledger);
const { api, alice, buyer } = shop;
const gone = await openApi();
gone.close();

const routes = [
  { ...ORDERS, reviewAbove: usd('5000') },
  { ...ORDERS, path: '/orders/:sku' },
  { ...ORDERS, path: '/orders/bulk', action: 'order.bulk' },
  { ...ORDERS, path: '/settled', outcome: { failed: [409], amount: { value: '/charged', currency: 'USD' } } },
  { ...ORDERS, path: '/counted', quantity: '/count' },
  {
    ...ORDERS,
    path: '/priced',
    upstream: { query: { total: { from: '/total' }, price: { from: '/total' } } },
  },
  { ...ORDERS, path: '/gone', upstream: gone.url },
  { method: 'POST', path: '/unmapped', action: 'order.place' },
  {
    ...ORDERS,
    path: '/shaped/:id',
    where: { store: '[^!]+' },
    amount: { value: '/order/amount', currency: 'USD', decimals: 2 },
    upstream: {
      url: `${api.url}/v2`,
      method: 'PUT',
      path: '/stores/:store/orders/:id',
      query: { tag: { from: '/tags' }, channel: 'agents' },
      headers: { Authorization: 'Bearer upstream-secret', 'X-Note': { from: '/note' } },
      body: '/order',
    },
  },
];
const gateway = await shop.start(await shop.configure({ routes, limits: { answerBytes: 1000 } }));
const free = await shop.grant();
beforeEach(() => api.reset());

describe('an allowed action', () => {
  test("reaches the upstream as its parameters, with nothing else of the caller's", async () => {
    const envelope = await free.order(30);
    const headers = { cookie: 'a=b', 'hacp-agent': 'someone-else', 'x-http-method-override': 'DELETE' };
    const answer = await gateway.send(envelope, { headers });
    expect(answer).toMatchObject({
      status: 200,
      headers: BINDING,
      outcome: 'SUCCEEDED',
      upstreamStatus: 201,
    });
    expect(answer).toMatchObject({ receipt: { verdict: 'ALLOW' }, result: { order: 1 }, repeated: false });
    expect(api.requests).toMatchObject([{ method: 'POST', url: '/orders' }]);
    expect(JSON.parse(api.requests[0].body)).toEqual(envelope.action.parameters);
    expect(api.requests[0].headers).toEqual({
      ...Object.fromEntries(
        ['host', 'connection', 'accept', 'content-length'].map((name) => [name, expect.any(String)]),
      ),
      'content-type': 'application/json',
      'hacp-agent': buyer.id,
      'hacp-principal': alice.id,
      'hacp-action-digest': digestOf(envelope),
      'idempotency-key': digestOf(envelope),
    });
    await eventually(() => ledger.client.find(answer.receipt.id));
  });

  test('runs once, however often and however soon it is sent again', async () => {
    const envelope = await free.order(30);
    const answers = [
      ...(await Promise.all([1, 2, 3].map(() => gateway.send(envelope)))),
      await gateway.send(envelope),
    ];
    expect(api.requests).toHaveLength(1);
    expect(answers.map(({ repeated }) => repeated).sort()).toEqual([false, true, true, true]);
    for (const answer of answers)
      expect(answer).toMatchObject({ status: 200, receipt: answers[0].receipt, result: { order: 1 } });
  });

  const shaped = {
    amount: usd('12.50'),
    order: { amount: 1250 },
    store: 'a b?c',
    tags: ['x&y=z', 2],
    note: 'hi',
  };

  test("takes the upstream's method, path, query, headers and body from the config", async () => {
    expect((await gateway.send(await free.sign(shaped, '/shaped/7%3B1'))).status).toBe(200);
    expect(api.requests).toMatchObject([
      {
        method: 'PUT',
        url: '/v2/stores/a%20b%3Fc/orders/7%3B1?tag=x%26y%3Dz&tag=2&channel=agents',
        headers: { authorization: 'Bearer upstream-secret', 'x-note': 'hi' },
        body: '{"amount":1250}',
      },
    ]);
  });

  test.each([
    [{ store: '..' }, 'PARAMETER_MALFORMED:store'],
    [{ store: 'all!' }, 'PARAMETER_MALFORMED:store'],
    [{ store: 'a/b' }, 'PARAMETER_MALFORMED:store'],
    [{ store: ['a', 'b'] }, 'PARAMETER_MISSING:store'],
    [{ tags: [{}] }, 'PARAMETER_MALFORMED:tag'],
    [{ order: { amount: 1250, channel: 'staff' } }, 'PARAMETER_AMBIGUOUS:channel'],
    [{ order: { amount: 1250, Tag: 'other' } }, 'PARAMETER_AMBIGUOUS:tag'],
    [{ note: 'a\r\nX-Admin: 1' }, 'PARAMETER_MALFORMED:X-Note'],
  ])('is denied if %j cannot stand in that request', async (change, reason) => {
    const { receipt } = await gateway.send(await free.sign({ ...shaped, ...change }, '/shaped/7'));
    expect(receipt).toMatchObject({ verdict: 'DENY', reasonCodes: expect.arrayContaining([reason]) });
    expect(api.requests).toEqual([]);
  });
});

describe('a denied action', () => {
  const limited = shop.grant({ maxAmount: usd('100'), sku: ['A1'] });
  const honest = { total: 50, amount: usd('50.00'), sku: 'A1' };

  test.each([
    ['/orders', { total: 500, amount: usd('500') }, 'CONSTRAINT_VIOLATION:maxAmount'],
    ['/orders', { total: 5000 }, 'PARAMETER_MISMATCH:amount'],
    ['/orders', { Total: 5000 }, 'PARAMETER_AMBIGUOUS:amount'],
    ['/orders', { currency: 'KWD' }, 'PARAMETER_AMBIGUOUS:amount'],
    ['/orders', { SKU: 'B2' }, 'PARAMETER_AMBIGUOUS:sku'],
    ['/orders', { _method: 'DELETE' }, 'PARAMETER_AMBIGUOUS:_method'],
    ['/priced', { price: 5000 }, 'PARAMETER_AMBIGUOUS:price'],
    ['/orders/B2', {}, 'PARAMETER_MISMATCH:sku'],
    ['/orders/bulk', {}, 'ACTION_TYPE_MISMATCH'],
    ['/unmapped', {}, 'PARAMETER_NOT_MAPPED:amount'],
    ['/shaped/7', { order: { amount: 5000, sku: 'B2' }, store: 's' }, 'PARAMETER_NOT_MAPPED:sku'],
  ])('to %s with %j: %s', async (path, change, reason) => {
    const answer = await gateway.send(await (await limited).sign({ ...honest, ...change }, path));
    expect(answer).toMatchObject({ status: 403, receipt: { reasonCodes: expect.arrayContaining([reason]) } });
    expect(api.requests).toEqual([]);
  });

  test('but not the honest one beside those', async () => {
    expect((await gateway.send(await (await limited).sign(honest, '/orders/A1'))).status).toBe(200);
    expect((await gateway.send(await (await limited).sign(honest, '/priced'))).status).toBe(200);
  });

  test('for another URL, on the word of a stranger, or after a revocation', async () => {
    const elsewhere = await gateway.send(await free.order(1, '/orders/1'), { path: '/orders/2' });
    expect(elsewhere.receipt.reasonCodes).toContain('TARGET_MISMATCH');
    const stranger = party('stranger');
    await ledger.register([stranger]);
    expect((await gateway.send(await (await shop.grant({}, stranger)).order(1))).status).toBe(403);
    expect(api.requests).toEqual([]);

    const { root, order } = await shop.grant();
    await ledger.post(await revoke(root, alice));
    await eventually(async () =>
      expect((await gateway.send(await order(1))).receipt.reasonCodes).toEqual(['MANDATE_REVOKED']),
    );
  });
});

describe('a review', () => {
  async function review(envelope, receipt, answer = 'APPROVED') {
    const terms = { reviewer: alice.id, answer, notAfter: fromNow(HOUR) };
    for (const record of [envelope, receipt, await createReview(receipt, terms, alice)])
      await ledger.client.record(record);
  }

  test('is asked for above reviewAbove, and the approved action runs once', async () => {
    const envelope = await free.order('5000.01');
    const { status, receipt } = await gateway.send(envelope);
    expect([status, api.requests]).toEqual([202, []]);
    await review(envelope, receipt);
    for (const repeated of [false, true])
      expect(await gateway.send(envelope)).toMatchObject({ status: 200, repeated });
    expect(api.requests).toHaveLength(1);
  });

  test('never lets through an amount that is not what the upstream will read', async () => {
    const envelope = await (await shop.grant({ greenOnly: true })).sign({ total: 4000, amount: usd('1') });
    expect(await gateway.send(envelope)).toMatchObject({
      status: 403,
      receipt: { reasonCodes: expect.arrayContaining(['PARAMETER_MISMATCH:amount']) },
    });
    expect(api.requests).toEqual([]);
  });

  test('is not asked for at exactly reviewAbove', async () => {
    expect((await gateway.send(await free.order('5000.00'))).status).toBe(200);
  });

  test('is the same while it is open, and a refusal ends the envelope', async () => {
    const envelope = await free.order(6000);
    const { receipt } = await gateway.send(envelope);
    expect(await gateway.send(envelope)).toMatchObject({ status: 202, receipt, repeated: true });
    await review(envelope, receipt, 'REFUSED');
    expect((await gateway.send(envelope)).receipt).toMatchObject({
      verdict: 'DENY',
      reasonCodes: ['HUMAN_REFUSED'],
    });
    expect(api.requests).toEqual([]);
  });

  test('holds nothing of a total while it is open, and never overrides one', async () => {
    const { order, used } = await shop.grant({ maxTotalAmount: usd('10000') });
    const envelopes = [await order(6000), await order(6000)];
    for (const envelope of envelopes) await review(envelope, (await gateway.send(envelope)).receipt);
    expect(await used()).toBe(0);
    const [first, second] = [await gateway.send(envelopes[0]), await gateway.send(envelopes[1])];
    expect([first.status, second.status]).toEqual([200, 403]);
    expect(first.receipt.reasonCodes).toContain('HUMAN_APPROVED');
    expect(second.receipt.reasonCodes).toEqual(['BUDGET_EXCEEDED']);
    expect([api.requests.length, await used()]).toEqual([1, 6000]);
  });
});

describe('a total', () => {
  test.each([
    [{ maxTotalAmount: usd('0.30') }, 3],
    [{ maxTotalQuantity: 9 }, 4],
    [{ maxUses: 5 }, 5],
  ])('of %j lets %i of eight racing orders through', async (constraints, allowed) => {
    const { sign, decision } = await shop.grant(constraints);
    const parameters = { total: 0.1, amount: usd('0.10'), count: 2, quantity: 2 };
    const envelopes = await Promise.all(Array.from({ length: 8 }, () => sign(parameters, '/counted')));
    const answers = await Promise.all(envelopes.map((envelope) => gateway.send(envelope)));
    const denied = answers.filter(({ status }) => status !== 200);
    expect(denied.map(({ receipt }) => receipt.reasonCodes)).toEqual(
      Array(8 - allowed).fill(['BUDGET_EXCEEDED']),
    );
    expect(api.requests).toHaveLength(allowed);
    for (const { receipt } of answers) await eventually(() => ledger.client.find(receipt.id));
    expect((await ledger.verify(await ledger.bundle({ decision: decision.id }))).findings).toEqual([]);
  });

  test.each([
    ['/counted', { count: 50 }, 'PARAMETER_MISMATCH:quantity'],
    ['/counted', { total: -1, amount: usd('1') }, 'PARAMETER_MALFORMED:amount'],
    ['/orders', {}, 'PARAMETER_NOT_MAPPED:quantity'],
  ])('is not dodged at %s by %j', async (path, change, reason) => {
    const { sign, used } = await shop.grant({ maxTotalAmount: usd('100'), maxTotalQuantity: 9 });
    const envelope = await sign({ total: 1, amount: usd('1'), count: 1, quantity: 1, ...change }, path);
    expect((await gateway.send(envelope)).receipt.reasonCodes).toContain(reason);
    expect([api.requests, await used()]).toEqual([[], 0]);
  });
});

describe('a request that gets no Receipt', () => {
  const envelope = free.order(1);

  test.each([
    [{ path: '/refunds' }, 404, 'ROUTE_NOT_LISTED'],
    [{ method: 'PUT' }, 404, 'ROUTE_NOT_LISTED'],
    [{ path: '/orders/../admin' }, 400, 'PATH_NOT_ALLOWED'],
    [{ path: '/orders/%2e%2e' }, 400, 'PATH_NOT_ALLOWED'],
    [{ path: '/orders/..%2Fadmin' }, 400, 'PATH_NOT_ALLOWED'],
    [{ path: '/orders/BULK' }, 400, 'PATH_NOT_ALLOWED'],
    [{ path: '/orders/%zz' }, 400, 'PATH_NOT_ALLOWED'],
    [{ path: '/orders?total=9' }, 400, 'PATH_NOT_ALLOWED'],
    [{ path: `${api.url}/orders` }, 400, 'PATH_NOT_ALLOWED'],
    [{ headers: { authorization: 'Bearer wrong' } }, 422, 'AGENT_AUTHENTICATION_FAILED'],
    [{ headers: { 'hacp-version': '9' } }, 400, 'VERSION_NOT_SUPPORTED'],
    [{ headers: { 'content-type': 'text/plain' } }, 422, 'MALFORMED_ENVELOPE'],
    [{ body: '{"mandateRef":"a","mandateRef":"b"}' }, 422, 'MALFORMED_ENVELOPE'],
  ])('%j: %i %s', async (change, status, code) => {
    expect(await gateway.send(await envelope, change)).toMatchObject({ status, error: { code } });
    expect(api.requests).toEqual([]);
  });

  test.each([{}, { 'transfer-encoding': 'chunked' }])(
    'a body over the limit, with the headers %j',
    async (more) => {
      const headers = { connection: 'keep-alive', ...more };
      const answer = await gateway.send(await envelope, { body: ' '.repeat(2_000_000), headers });
      expect(answer.error).toEqual({ code: 'MALFORMED_ENVELOPE', message: 'the body is over 262144 bytes' });
      expect(api.requests).toEqual([]);
    },
  );
});

describe('the outcome', () => {
  test.each([
    ['a success', '/orders', (r) => json(r, 200, {}), 'SUCCEEDED', 40],
    ['a refused connection', '/gone', undefined, 'FAILED', 0],
    ['a lost connection', '/orders', (r) => r.destroy(), 'UNKNOWN', 40],
    ['an error', '/orders', (r) => json(r, 409, {}), 'UNKNOWN', 40],
    ['a redirect', '/orders', (r) => r.writeHead(307, { location: '/moved' }).end(), 'UNKNOWN', 40],
    ['an error that is listed as failed', '/settled', (r) => json(r, 409, {}), 'FAILED', 0],
    ['a lower final amount', '/settled', (r) => json(r, 200, { charged: 25.5 }), 'SUCCEEDED', 25.5],
    ['a higher final amount', '/settled', (r) => json(r, 200, { charged: 41 }), 'SUCCEEDED', 40],
    ['no final amount', '/settled', (r) => json(r, 200, {}), 'SUCCEEDED', 40],
  ])('of %s', async (_, path, answer, outcome, expected) => {
    const { order, used, decision } = await shop.grant({ maxTotalAmount: usd('100') });
    const envelope = await order(40, path);
    api.answer = answer;
    for (const repeated of [false, true])
      expect(await gateway.send(envelope)).toMatchObject({
        status: outcome === 'SUCCEEDED' ? 200 : 502,
        outcome,
        repeated,
      });
    expect(api.requests).toHaveLength(answer ? 1 : 0);
    await eventually(async () => expect(await ledger.bundle({ decision: decision.id })).toContain(outcome));
    expect(await used()).toBe(expected);
  });

  test.each([
    ['nothing', '', { result: null }],
    ['JSON that would be rounded', '{"id":12345678901234567891}', { result: '{"id":12345678901234567891}' }],
    ['bytes', gzipSync('a'), { result: gzipSync('a').toString('base64'), resultEncoding: 'base64' }],
    [
      'too much',
      `"${'a'.repeat(1000)}"`,
      { detail: 'the upstream gave no result: its answer is over 1000 bytes' },
    ],
  ])('is a success when the upstream answers %s', async (_, body, expected) => {
    api.answer = (response) => response.writeHead(200, { 'content-type': 'application/json' }).end(body);
    expect(await gateway.send(await free.order(1))).toMatchObject({ status: 200, ...expected });
  });
});

test('past its limits, an action is refused unspent, and a silent upstream leaves the outcome unknown', async () => {
  const small = await shop.start(await shop.configure({ limits: { concurrency: 1, timeoutMs: 500 } }));
  const [first, second] = [await free.order(1), await free.order(2)];
  api.answer = () => undefined;
  const waiting = small.send(first);
  await once(api.server, 'request');
  expect(await small.send(second)).toMatchObject({
    status: 503,
    error: { code: 'VERIFICATION_UNAVAILABLE' },
  });
  expect(await waiting).toMatchObject({ outcome: 'UNKNOWN', detail: expect.stringContaining('over 500 ms') });
  api.reset();
  expect((await small.send(second)).status).toBe(200);
});

test('one agent cannot take every place from the others', async () => {
  const authenticate = { apiKeys: { [API_KEY]: buyer.id, 'other-key': 'did:web:other.example' } };
  const small = await shop.start(await shop.configure({ authenticate, limits: { concurrency: 4 } }));
  const held = [];
  api.answer = (response) => held.push(response);
  const headers = { authorization: 'Bearer other-key' };
  const envelopes = await Promise.all([1, 2, 3, 4, 5].map((total) => free.order(total)));
  const crowd = envelopes.map((envelope) => small.send(envelope));
  await Promise.race(crowd);
  await eventually(() => expect(held.length).toBeGreaterThan(2));
  // It is not that envelope's agent, so a DENY shows that it was served.
  const other = await small.send(envelopes[0], { headers });
  api.reset();
  for (const response of held) json(response, 200, {});
  const statuses = (await Promise.all(crowd)).map(({ status }) => status);
  expect([other.status, statuses.sort()]).toEqual([403, [200, 200, 200, 503, 503]]);
});

test('its own routes', async () => {
  for (const path of ['/healthz', '/readyz'])
    expect((await gateway.get(path)).bytes.toString()).toBe('{"status":"ok"}');
  expect(await gateway.get('/.well-known/hacp.json')).toMatchObject({
    audience: SHOP,
    verifier: shop.shop.id,
  });
  await gateway.send(await free.order(1));
  expect((await gateway.get('/metrics')).bytes.toString()).toMatch(
    /^hacp_gateway_actions_total\{route="POST \/orders",verdict="ALLOW",outcome="SUCCEEDED",repeated="false"\} [1-9]/m,
  );
  const asAgent = await raw(gateway.url, '/metrics', {
    method: 'GET',
    headers: { authorization: `Bearer ${API_KEY}` },
  });
  expect(asAgent.status).toBe(401);
});

test.each([
  [async () => ({ token: await ledger.token(['reader', 'writer']) }), {}, /--token.* lacks status, feed/],
  [() => ({ token: 'not-a-token' }), {}, /--token.* does not accept/],
  [() => ({ url: gone.url, key: '' }), {}, /--key.* while the ledger is down/],
  [() => ({}), { keyFile: 'other.json' }, /gateway.json:3: keyFile: .*no such file/],
  [() => ({}), { store: '.' }, /gateway.json:4: store: cannot open it/],
])('it does not start with what cannot work (%#)', async (options, config, message) => {
  await expect(shop.start(await shop.configure(config), await options())).rejects.toThrow(message);
});

test('the command exits with 2 for a wrong config, and does not take a missing store for an empty one', async () => {
  const answers = await Promise.all([
    shop.command(await shop.configure({ routes: [{ ...ORDERS, method: 'GET' }] })),
    shop.command(await shop.configure(), 'unsettled'),
  ]);
  expect(answers).toMatchObject([
    {
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/gateway.json:18: routes\[0\].method: expected POST/),
    },
    { code: 2, stdout: '', stderr: expect.stringContaining('gateway.json:4: store: there is no such file') },
  ]);
});

test("it warns at the start of another party's token, and of another key under its id", async () => {
  const { key, privateKey } = party('twin');
  await ledger.client.registerKey({ ...party('other').key, verificationMethod: key.verificationMethod });
  const keyFile = tempFile(JSON.stringify({ ...key, privateKeyJwk: privateKey.export({ format: 'jwk' }) }));
  const unfit = await shop.serve(await shop.configure({ keyFile }));
  await unfit.printed(new RegExp(`"warn".*another party's.*--party ${key.controller}`));
  await unfit.printed(/"warn".*another key is registered as/);
});

loadTest('with a key that is not registered, it allows nothing, and its log says why', async () => {
  const { key, privateKey } = party('unregistered');
  const keyFile = tempFile(JSON.stringify({ ...key, privateKeyJwk: privateKey.export({ format: 'jwk' }) }));
  const unfit = await shop.serve(await shop.configure({ keyFile }));
  await unfit.printed(/"warn".*the key is not registered/);
  expect((await unfit.send(await free.order(1))).status).toBe(503);
  await unfit.printed(/"error".*RECEIVER_KEY_UNFIT/);
  expect(api.requests).toEqual([]);
});

test("the gateway's mirror reports its position under the gateway's name", () =>
  eventually(async () =>
    expect((await ledger.client.receivers.list()).items).toContainEqual(
      expect.objectContaining({ name: expect.stringMatching(/^gateway on /), state: 'current' }),
    ),
  ));
