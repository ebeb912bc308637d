import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { backup, loadConfig, restore } from '#ledger';
import { act, mandate, party, receipt, revoke, story, usd } from '../support/cast.js';
import { openEndpoint } from '../support/endpoint.js';
import { start } from '../support/in-process.js';
import { newPlace, serve } from '../support/ledger.js';
import { eventually, tempDir } from '../support/processes.js';

const settings = { LEDGER_WEBHOOK_ALLOW: '127.0.0.1', LEDGER_WEBHOOK_RETRY_SECONDS: '1' };
// A short window makes a short lease, so that a replica that is killed is soon replaced.
const place = { ...(await newPlace()), ...settings, LEDGER_FRESHNESS_SECONDS: '3' };
// Everything is asked of one replica, and delivered by another.
const ledger = await start({ ...place, LEDGER_ROLES: 'ingest,status,audit' });
const publisher = await serve({ ...place, LEDGER_ROLES: 'publish' });
const { webhooks } = ledger.client;
const cast = await story();
await ledger.load(cast);

async function subscribe(events, answer?) {
  const endpoint = await openEndpoint(answer);
  const { id, secret } = await webhooks.create({ url: endpoint.url, events });
  const shows = (expected) => eventually(async () => expect(await webhooks.show(id)).toMatchObject(expected));
  const indexes = () => [...new Set(endpoint.accepted.map(({ data }) => data.index))].sort((a, b) => a - b);
  const gets = (...expected) => eventually(() => expect(indexes()).toEqual(expected));
  return Object.assign(endpoint, { id, secret, shows, gets });
}
afterEach(async () => {
  for (const { id } of await webhooks.list()) await webhooks.delete(id);
});

/** For tests that would reach no further SQL on Postgres. */
const onOneBackend = globalThis.BACKEND === 'postgres' ? () => undefined : test;

/** Revokes a new Mandate, and gives the revocation's index. */
async function revokeOne(client = ledger.client) {
  const doomed = await mandate(cast.root, cast.agent, cast.sub);
  await client.record(doomed);
  return (await client.record(await revoke(doomed, cast.alice))).index;
}

onOneBackend(
  'each kind of event is signed and goes to its subscribers, past an endpoint that hangs',
  async () => {
    await revokeOne();
    const stuck = await subscribe(['revocation', 'violation'], () => undefined);
    const all = await subscribe(['violation', 'notice', 'revocation']);
    const violations = await subscribe(['violation']);

    const stranger = party('stranger');
    await ledger.register([stranger]);
    expect((await ledger.post(await revoke(cast.root, stranger))).status).toBe(403);
    await ledger.client.record(await revoke({ id: 'urn:not-logged' }, stranger));
    const revoked = await revokeOne();
    const envelope = await act(cast.child, cast.sub, { amount: usd('700.00') });
    await ledger.client.record(envelope);
    const about = (id) => all.accepted.filter(({ data }) => data.recordId === id).map(({ type }) => type);
    await eventually(() => expect(about(envelope.id)).toEqual(['notice']));
    const allow = await ledger.client.record(await receipt(envelope, cast.airline));

    await violations.gets(allow.index);
    await all.shows({ state: 'active', lagEntries: 0 });
    expect(about(envelope.id)).toEqual(['notice', 'finding.retracted']);
    expect(
      all.accepted.filter(({ data }) => data.cause).sort((a, b) => a.data.seq - b.data.seq),
    ).toMatchObject([
      { type: 'revocation.pending', data: { objectRef: 'urn:not-logged' } },
      { type: 'revocation', data: { index: revoked, issuer: cast.alice.id } },
    ]);
    for (const { body, headers } of all.accepted)
      expect(new Webhook(all.secret).verify(body, headers)).toEqual(JSON.parse(body));
    const { items } = await ledger.client.findings({ severity: 'violation' });
    const sent = violations.accepted.map(({ body, headers }) =>
      new Webhook(violations.secret).verify(body, headers),
    );
    expect(sent).toEqual(items.map((data) => ({ type: 'violation', timestamp: data.changedAt, data })));
    expect((await webhooks.show(stuck.id)).lagEntries).toBeGreaterThan(0);
  },
);

onOneBackend('a violation does not wait behind notices that its endpoint leaves unanswered', async () => {
  const endpoint = await subscribe(['notice', 'violation'], ({ type }) =>
    type === 'violation' ? 204 : undefined,
  );
  const envelopes = await Promise.all(
    Array.from({ length: 120 }, () => act(cast.child, cast.sub, { amount: usd('700.00') })),
  );
  await ledger.load({ chain: envelopes });
  await eventually(() => expect(endpoint.requests).toHaveLength(8));
  await endpoint.gets((await ledger.client.record(await receipt(envelopes[0], cast.airline))).index);
  expect(endpoint.requests).toHaveLength(9);
});

test('an endpoint that is gone or dead is disabled, one that rejects a single event is not, and nothing is lost', async () => {
  const first = (await ledger.size()) + 1;
  const gone = await subscribe(['revocation'], () => 410);
  const dead = await subscribe(['revocation'], () => 500);
  const picky = await subscribe(['revocation'], ({ data }) => (data.index === first ? 400 : 204));
  expect(await revokeOne()).toBe(first);
  await eventually(() => expect(picky.requests).not.toEqual([]));
  const second = await revokeOne();
  await gone.shows({ state: 'disabled', reason: 'the endpoint answered 410 Gone' });
  await dead.shows({ state: 'disabled', reason: expect.stringMatching(/^retries exhausted.*HTTP 500$/) });
  await picky.shows({ state: 'failing', reason: 'HTTP 400', abandoned: 1, failures: 2, delivered: 1 });

  const { items, undelivered } = await webhooks.attempts(picky.id);
  const eventId = picky.requests[0].id;
  expect(items.filter(({ error }) => error)).toMatchObject(
    Array(2).fill({ eventId, index: first, status: 400 }),
  );
  expect(undelivered).toMatchObject([{ eventId, nextAttemptAt: null }]);
  const { text } = await ledger.http('/metrics');
  expect(text).toContain(`\nhacp_ledger_webhook_state{webhook="${gone.id}",state="disabled"} 1\n`);
  expect(text).toContain(`\nhacp_ledger_webhook_abandoned_events{webhook="${picky.id}"} 1\n`);

  const third = await revokeOne();
  expect(await webhooks.discard(picky.id)).toMatchObject({ state: 'active', abandoned: 0 });
  gone.answer = dead.answer = picky.answer = () => 204;
  for (const { id } of [gone, dead]) await webhooks.enable(id);
  for (const endpoint of [gone, dead]) await endpoint.gets(first, second, third);
  await picky.gets(second, third);
  await webhooks.replay(picky.id, { fromIndex: first });
  await picky.gets(first, second, third);
  expect(picky.accepted.find(({ data }) => data.index === first).id).toBe(eventId);
});

test('a replay by time reaches before the webhook was made, and a rotation keeps both secrets good', async () => {
  const earlier = await revokeOne();
  const [{ recordedAt }] = (await ledger.http('/v1/feed')).json.items.slice(-1);
  const endpoint = await subscribe(['revocation']);
  const { secret } = await webhooks.rotate(endpoint.id);
  await webhooks.replay(endpoint.id, { fromTime: recordedAt });
  await endpoint.gets(earlier);
  const [{ body, headers }] = endpoint.accepted;
  for (const each of [secret, endpoint.secret])
    expect(new Webhook(each).verify(body, headers).type).toBe('revocation');
});

test('when the replica that delivers is killed, another sends what was under way, under the same id', async () => {
  const endpoint = await subscribe(['revocation'], () => undefined);
  const first = await revokeOne();
  await eventually(() => expect(endpoint.requests).toHaveLength(1));
  await start({ ...place, LEDGER_ROLES: 'publish' });
  await publisher.stop('SIGKILL');
  endpoint.answer = () => 204;
  await endpoint.gets(first, await revokeOne());
  expect(endpoint.accepted.map(({ id }) => id)).toContain(endpoint.requests[0].id);
});

onOneBackend('a restored ledger goes on delivering, and a successor waits to be told to', async () => {
  let isUp = false;
  const endpoint = await subscribe(['revocation'], () => (isUp ? 204 : undefined));
  const owed = await revokeOne();
  const folder = join(tempDir(), 'backup');
  await backup(ledger.config, folder);
  await webhooks.disable(endpoint.id);
  const restored = async (options) => {
    const env = { LEDGER_DATA_DIR: tempDir(), ...settings };
    await restore(loadConfig(env), folder, options);
    return (await start(env)).client;
  };

  const successor = await restored({ newOrigin: 'successor.example/log' });
  expect(await successor.webhooks.list()).toMatchObject([
    { state: 'disabled', reason: expect.stringContaining('successor log') },
  ]);
  isUp = true;
  await successor.webhooks.enable(endpoint.id);
  await endpoint.gets(owed, await revokeOne(successor));

  endpoint.accepted.length = 0;
  await restored({ checkpoints: [{ holder: 'test', note: (await ledger.client.checkpoint()).note }] });
  await eventually(() => expect(endpoint.accepted.map(({ data }) => data.index)).toContain(owed));
  const [{ body, headers }] = endpoint.accepted;
  expect(new Webhook(endpoint.secret).verify(body, headers).type).toBe('revocation');
});

test('no more webhooks are made than the limit, even at once', async () => {
  const { url } = await openEndpoint();
  const answers = await Promise.all(
    Array.from({ length: 36 }, () => ledger.http('/v1/webhooks', { json: { url, events: ['violation'] } })),
  );
  expect(answers.filter(({ status }) => status !== 201)).toMatchObject(
    Array(4).fill({ status: 409, json: { code: 'TOO_MANY_WEBHOOKS' } }),
  );
  expect((await ledger.http('/v1/webhooks/%00')).status).toBe(404);
});
