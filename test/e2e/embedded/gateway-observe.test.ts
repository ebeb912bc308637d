import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { usd } from '../../support/cast.js';
import { openApi, raw, shopOn } from '../../support/gateway.js';
import { start } from '../../support/in-process.js';
import { newPlace } from '../../support/ledger.js';
import { eventually } from '../../support/processes.js';

const ledger = await start(await newPlace());
const shop = await shopOn(ledger);
const { api } = shop;
const gateway = await shop.serve(await shop.configure({ mode: 'observe' }));
const { order, sign, used } = await shop.grant({ maxTotalAmount: usd('100') });
beforeEach(() => api.reset());

const counted = (labels, at = gateway) =>
  eventually(async () =>
    expect((await at.get('/metrics')).bytes.toString()).toContain(`observed_total{${labels}}`),
  );

test.each([
  ['POST', '/orders?a=%20&a=b'],
  ['PROPFIND', '/un/../listed//%zz'],
  ['DELETE', '/orders/1'],
])('%s %s and its answer pass unchanged', async (method, url) => {
  const [body, answered] = [randomBytes(600_000), randomBytes(2_000_000)];
  const headers = [
    'Host',
    'shop.example',
    'X-Twice',
    '1',
    'x-twice',
    '2',
    'HACP-Version',
    '7',
    'Transfer-Encoding',
    'chunked',
  ];
  const answerHeaders = ['Set-Cookie', 'a=1', 'Set-Cookie', 'b=2', 'Location', '/next', 'Date', 'today'];
  api.answer = (response) => response.writeHead(302, 'Over There', answerHeaders).end(answered);
  const answer = await raw(gateway.url, url, { method, headers, body });

  expect(
    api.requests.map((each) => [each.method, each.url, each.rawHeaders, each.bytes.equals(body)]),
  ).toEqual([[method, url, [...headers, 'Connection', 'keep-alive'], true]]);
  expect([answer.status, answer.statusMessage, answer.bytes.equals(answered)]).toEqual([
    302,
    'Over There',
    true,
  ]);
  expect(answer.rawHeaders).toEqual([
    ...answerHeaders,
    'Connection',
    'close',
    'Transfer-Encoding',
    'chunked',
  ]);
});

test('a stream arrives as it is written, and ends at the upstream when the caller leaves', async () => {
  const upstream = new Promise(
    (resolve) => (api.answer = (response) => (response.write('first'), resolve(response))),
  );
  const [answer] = await once(request(`${gateway.url}/events`).end(), 'response');
  expect(String(await once(answer, 'data'))).toBe('first');
  answer.destroy();
  await once(await upstream, 'close');
});

test('a WebSocket is passed on, and an offer of HTTP/2 is declined', async () => {
  const offer = { connection: 'Upgrade', upgrade: 'h2c' };
  expect((await raw(gateway.url, '/orders', { headers: offer, body: 'hello' })).status).toBe(201);
  expect(api.requests).toMatchObject([{ body: 'hello' }]);

  api.server.once('upgrade', (_, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n');
    socket.on('error', () => undefined).pipe(socket);
  });
  const [, socket] = await once(
    request(`${gateway.url}/live`, { headers: { ...offer, upgrade: 'websocket' } }).end(),
    'upgrade',
  );
  socket.on('error', () => undefined).write('ping');
  expect(String(await once(socket, 'data'))).toBe('ping');
});

test.each([
  ['a body', 'POST /orders HTTP/1.1\r\nContent-Length: 0'],
  ['no body', 'GET /orders HTTP/1.1'],
  ['an upgrade', 'GET /orders HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: websocket'],
])('a request with %s that announces a trailer it cannot have is forwarded', async (_, head) => {
  const socket = connect(Number(new URL(gateway.url).port), '127.0.0.1');
  socket.write(`${head}\r\nHost: shop.example\r\nTrailer: X-Sum\r\n\r\n`);
  const [answer] = await Promise.race([once(socket, 'data'), once(socket, 'close')]);
  socket.destroy();
  expect(String(answer)).toMatch(/^HTTP\/1.1 201/);
});

test('it logs and counts what it would refuse, and signs and reserves nothing', async () => {
  const size = await ledger.size();
  const [honest, lying] = [await order(10), await sign({ total: 90, amount: usd('1') })];
  for (const envelope of [honest, lying]) expect((await gateway.send(envelope)).status).toBe(201);
  await raw(gateway.url, '/orders', { headers: { authorization: 'Bearer old-secret' }, body: '{}' });
  await raw(gateway.url, '/refunds?key=old-secret');
  expect(api.requests.map(({ body }) => body)).toEqual([
    JSON.stringify(honest),
    JSON.stringify(lying),
    '{}',
    '',
  ]);

  await counted('route="POST /orders",verdict="ALLOW",reason=""');
  await counted('route="POST /orders",verdict="DENY",reason="PARAMETER_MISMATCH"');
  await counted('route="POST /orders",verdict="REFUSED",reason="AGENT_AUTHENTICATION_FAILED"');
  await counted('route="unlisted",verdict="REFUSED",reason="ROUTE_NOT_LISTED"');
  await gateway.printed(
    /"reasonCodes":\["ROUTE_NOT_LISTED"\],"method":"POST","path":"\/refunds","msg":"would refuse"/,
  );
  expect((await gateway.stop()).code).toBe(0);
  expect(gateway.output.stderr).not.toContain('old-secret');
  expect([await ledger.size(), await used()]).toEqual([size, 0]);
});

test('it starts and forwards while the ledger is down, and says 502 while the upstream is', async () => {
  const [gone, other] = [await openApi(), await openApi()];
  gone.close();
  const alone = await shop.start(await shop.configure({ mode: 'observe', upstream: other.url }), {
    url: gone.url,
  });
  expect((await alone.send(await order(10))).status).toBe(201);
  expect((await alone.get('/readyz')).bytes.toString()).toBe('{"status":"ok"}');
  await counted('route="POST /orders",verdict="UNAVAILABLE",reason="LEDGER_UNREACHABLE"', alone);
  other.close();
  expect((await raw(alone.url, '/orders')).status).toBe(502);
});
