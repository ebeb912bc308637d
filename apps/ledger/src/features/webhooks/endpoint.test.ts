import { Webhook } from 'standardwebhooks';
import { AddressGuard, newSecrets, rotated, signedHeaders } from '#webhooks';
import { openEndpoint } from '../../../../../test/support/endpoint.js';
import { atEnd } from '../../../../../test/support/processes.js';
import { loadConfig } from '../../config/config.js';
import { Endpoint } from './endpoint.js';
import { messageOf, ofFinding, ofTest } from './messages.js';

const secrets = newSecrets();
const message = messageOf('wh_1', ofTest('wh_1', 7));
const { webhookAllow } = loadConfig({ LEDGER_WEBHOOK_ALLOW: '127.0.0.1' });
const toLoopback = async () => [{ address: '127.0.0.1', family: 4 }];

function senderTo(url, guard = new AddressGuard(webhookAllow, toLoopback), timeoutMs?) {
  const endpoint = new Endpoint(url, guard, timeoutMs);
  atEnd(() => endpoint.close());
  return async (sent = message) => (await endpoint.send(sent, secrets)).attempt;
}

test("messages share a connection, carry the URL's credentials, and pass the reference verifier", async () => {
  const server = await openEndpoint();
  const send = senderTo(`http://ann:p%40ss@siem.example:${server.port}/in?token=t`);
  expect([await send(), await send()]).toMatchObject([{ status: 204, error: undefined }, { status: 204 }]);
  const [{ url, headers, body }] = server.requests;
  expect(new Webhook(secrets.current).verify(body, headers)).toMatchObject({
    type: 'webhook.test',
    data: { index: 7 },
  });
  expect([url, headers.authorization, server.connections]).toEqual([
    '/in?token=t',
    `Basic ${btoa('ann:p@ss')}`,
    1,
  ]);
});

test.each(['127.0.0.1', 'siem.example'])('%s is not dialled unless its address is listed', async (host) => {
  const server = await openEndpoint();
  const send = senderTo(`http://${host}:${server.port}/`, new AddressGuard(undefined, toLoopback));
  expect((await send()).error).toMatch(/127\.0\.0\.1 \(loopback\).*LEDGER_WEBHOOK_ALLOW/);
  expect(server.connections).toBe(0);
});

test('a redirect fails, and is not followed', async () => {
  const target = await openEndpoint();
  const server = await openEndpoint((_, response) => response.writeHead(307, { location: target.url }).end());
  expect((await senderTo(server.url)()).error).toBe('HTTP 307, and redirects are not followed');
  expect(target.connections).toBe(0);
});

test('an answer that never ends is cut off, and its status counts', async () => {
  const server = await openEndpoint((_, response) => {
    const pour = () => response.write(Buffer.alloc(65_536), (error) => error || pour());
    pour();
  });
  expect(await senderTo(server.url)()).toMatchObject({ status: 200, error: undefined });
});

test('each way of not answering is named, without the URL', async () => {
  const [silent, rude, gone] = await Promise.all([
    openEndpoint(() => undefined),
    openEndpoint((_, response) => response.socket.end('SECRET\r\n\r\n')),
    openEndpoint(),
  ]);
  const errorOf = async (url, timeoutMs?) => (await senderTo(`${url}?SECRET`, undefined, timeoutMs)()).error;
  expect(await errorOf(silent.url, 50)).toBe('no answer in 0.05 s');
  expect(await errorOf(rude.url)).toMatch(/^the answer is not valid HTTP \(\w+\)$/);
  expect(await errorOf(gone.url.replace('http', 'https'))).toMatch(/^the TLS handshake failed \(\w+\)$/);
  gone.close();
  expect(await errorOf(gone.url)).toBe('the connection was refused (ECONNREFUSED)');
});

test('a kept connection that the endpoint drops is replaced within the attempt', async () => {
  const server = await openEndpoint((_, response) =>
    server.requests.length === 2 ? response.destroy() : 204,
  );
  const send = senderTo(server.url);
  expect([await send(), await send()]).toMatchObject([{ status: 204 }, { status: 204 }]);
  expect(server.connections).toBe(2);
});

test('an old secret signs until its overlap ends, even after a second rotation', () => {
  const now = Date.now();
  const second = rotated(secrets, 10_000, now);
  const third = rotated(second, 60_000, now);
  const signers = (of, at) => {
    const { 'webhook-signature': header } = signedHeaders(of, 'evt_1', '{}', at);
    const signatureBy = ({ current }) => new Webhook(current).sign('evt_1', new Date(at), '{}');
    return [secrets, second, third].map((each) => header.split(' ').includes(signatureBy(each)));
  };
  expect([0, 10_000, 60_000].map((later) => signers(third, now + later))).toEqual([
    [true, true, true],
    [false, true, true],
    [false, false, true],
  ]);
  expect(rotated(third, 0, now).old).toEqual([]);
  expect(() => [1, 2, 3].reduce((each) => rotated(each, 1000, now), third)).toThrow(
    '4 earlier secrets still sign',
  );
});

test('the largest finding is cut to fit, and keeps its id and its index', () => {
  const long = '\u0001'.repeat(5000);
  const about = Object.fromEntries([...'abcdefghij'].map((name) => [name, long]));
  const item = {
    id: 'f1',
    state: 'open',
    severity: 'violation',
    index: 3,
    logSize: 9,
    recordId: long,
    message: `x${'😀'.repeat(9000)}`,
    about,
    related: Array(1000).fill(long),
    changedAt: '2026-01-01T00:00:00.000Z',
  };
  const { body, eventId, index } = messageOf('wh_1', ofFinding(item));
  expect(Buffer.byteLength(body)).toBeLessThanOrEqual(20_000);
  expect(JSON.parse(body).data).toMatchObject({
    id: 'f1',
    index: 3,
    truncated: true,
    message: `x${'😀'.repeat(31)}…`,
  });
  expect([eventId, index]).toEqual([expect.stringMatching(/^\w+$/), 8]);
});
