import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { LedgerClient, RevocationMirror, sseFeed } from '#client';
import { act, revoke, story } from '../support/cast.js';
import { ADMIN, newPlace, serve } from '../support/ledger.js';
import { atEnd, eventually } from '../support/processes.js';

let ledger = await serve({ ...(await newPlace()), LEDGER_FRESHNESS_SECONDS: '3' });
const cast = await story();
const backlog = await Promise.all(
  Array.from({ length: 1200 }, (_, i) => revoke({ id: `other-${i}` }, cast.alice, { reason: 'SECRET' })),
);
await ledger.load(cast, ...backlog);
const heldOf = ({ decision, root, child }) => ({ decision, mandates: [root, child] });

async function mirror(options = {}) {
  const started = new RevocationMirror({
    url: ledger.url,
    token: await ledger.token(['feed']),
    verifierKey: ledger.verifierKey,
    ...options,
  }).start();
  atEnd(() => started.stop());
  return started.ready();
}

async function expectRevocationToReach(started, writer = ledger) {
  const other = await story();
  await writer.load(other);
  await eventually(() => expect(started.check(heldOf(other)).status).toBe('NOT_REVOKED'));
  await writer.client.record(await revoke(other.decision, other.alice));
  await eventually(() => expect(started.check(heldOf(other)).status).toBe('REVOKED'));
}

test('a mirror that cannot start says why', async () => {
  const { url, verifierKey } = ledger;
  const token = await ledger.token(['reader']);
  const refused = new RevocationMirror({ url, token, verifierKey }).start();
  atEnd(() => refused.stop());
  await eventually(() => expect(refused.ready(0)).rejects.toThrow(/CATCHING_UP.*needs the role feed/));
  await refused.stop();
  expect(() => new RevocationMirror({ url, token })).toThrow('the verifier key is empty');
});

test('each page comes with a statement about the whole feed, and no reason', async () => {
  const [first, second] = [await ledger.http('/v1/feed'), await ledger.http('/v1/feed?from=1000')];
  expect([...first.json.items, ...second.json.items].map(({ seq, id }) => [seq, id])).toEqual(
    backlog.map(({ id }, seq) => [seq, id]),
  );
  expect(first.json.freshness).toMatchObject({
    type: 'freshness',
    count: 1200,
    feedRoot: second.json.freshness.feedRoot,
  });
  expect(first.text).not.toContain('SECRET');
});

test('a stream resumes after Last-Event-ID, and keeps sending statements while idle', async () => {
  let text = '';
  for await (const chunk of ledger.client.transport.stream('v1/feed/stream', {
    headers: { 'last-event-id': '1197' },
  })) {
    if ((text += Buffer.from(chunk)).match(/event: freshness/g)?.length >= 3) break;
  }
  expect(text.match(/^id: .*/gm)).toEqual(['id: 1198', 'id: 1199']);
});

test("a mirror catches up, and follows another replica's revocations too", async () => {
  const started = await mirror();
  expect(started.count).toBe(1200);
  await expectRevocationToReach(started);
  const second = await serve(ledger.env);
  await expectRevocationToReach(started, second);
  await second.stop();
});

test.each([
  ['drops', () => undefined],
  ['alters', (message) => message.replace('"objectRef":"', '"objectRef":"x')],
])('a mirror whose transport %s every item heals itself over HTTP', async (_, spoil) => {
  const source = (deliver, context) =>
    sseFeed(ledger.client.transport)(async (message) => {
      const passed = message.includes('"seq"') ? spoil(message) : message;
      if (passed) await deliver(passed);
    }, context);
  await expectRevocationToReach(await mirror({ source }));
});

test('a mirror closes while the ledger is stopped, and opens again unaided', async () => {
  const started = await mirror();
  expect((await ledger.stop()).code).toBe(0);
  await eventually(() => expect(() => started.check(heldOf(cast))).toThrow('STALE'));
  ledger = await serve({ ...ledger.env, LEDGER_PORT: new URL(ledger.url).port });
  await expectRevocationToReach(started);
});

test('metrics count what happened, for an admin only', async () => {
  const envelope = await act(cast.child, cast.sub);
  for (const record of [envelope, envelope, { ...envelope, nonce: 'x' }]) await ledger.post(record);
  const { text } = await ledger.http('/metrics');
  for (const line of [
    'records_total{result="duplicate"} 1',
    'refusals_total{code="SIGNATURE_INVALID"} 1',
    'projection_lag_entries 0',
    `log_size ${await ledger.size()}`,
  ]) {
    expect(text).toContain(`\nhacp_ledger_${line}\n`);
  }
  expect(text).toMatch(/^hacp_ledger_feed_age_seconds \d/m);
});

describe('the client, behind a proxy', () => {
  let meddle;
  const proxy = createServer(async (request, response) => {
    const body = request.method === 'POST' ? await readText(request) : undefined;
    const { status, text } = await ledger.http(request.url, { body });
    const changed = meddle(text);
    if (changed === undefined) response.destroy();
    else response.writeHead(status).end(changed);
  });
  let client;
  beforeAll(async () => {
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    atEnd(() => proxy.close().closeAllConnections());
    client = new LedgerClient({
      url: `http://127.0.0.1:${proxy.address().port}`,
      token: ADMIN,
      verifierKey: ledger.verifierKey,
    });
  });

  test('sends a write again when its answer is lost, and it is logged once', async () => {
    const size = await ledger.size();
    let calls = 0;
    meddle = (text) => (++calls < 3 ? undefined : text);
    expect((await client.record(await act(cast.child, cast.sub))).index).toBe(size);
    expect([calls, await ledger.size()]).toEqual([3, size + 1]);
  });

  test('refuses a changed answer, and one played back', async () => {
    meddle = (text) =>
      text
        .replace('"UNKNOWN"', '"NOT_REVOKED"')
        .replace(/"index":\d+/, '"index":1')
        .replace('600.00', '900.00');
    await expect(client.status('absent')).rejects.toMatchObject({ code: 'STATEMENT_SIGNATURE_INVALID' });
    await expect(client.record(await act(cast.child, cast.sub))).rejects.toMatchObject({
      code: 'INCLUSION_INVALID',
    });
    await expect(client.find(cast.root.id)).rejects.toMatchObject({ code: 'BODY_MISMATCH' });
    await expect(client.chain(cast.child.id)).rejects.toMatchObject({ code: 'UNEXPECTED_ANSWER' });
    let recorded;
    meddle = (text) => (recorded ??= text);
    await client.status(cast.child.id);
    await expect(client.status(cast.child.id)).rejects.toMatchObject({ code: 'UNEXPECTED_ANSWER' });
  });
});
