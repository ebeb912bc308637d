import { Webhook } from 'standardwebhooks';
import { fromNow, HOUR } from '../../support/cast.js';
import { openEndpoint } from '../../support/endpoint.js';
import { newPlace, serve } from '../../support/ledger.js';

const [endpoint, proxy] = await Promise.all([openEndpoint(), openEndpoint()]);
const ledger = await serve({
  ...(await newPlace()),
  LEDGER_WEBHOOK_ALLOW: '127.0.0.1',
  LEDGER_LOG_LEVEL: 'debug',
  HTTP_PROXY: proxy.url,
});
const run = (...args) => ledger.cli(['webhooks', ...args]);

test("the commands take a webhook through its life, and never show its secret or its URL's credentials again", async () => {
  const url = `http://ann:HIDDEN@127.0.0.1:${endpoint.port}/services/HIDDEN-0123456789?key=HIDDEN`;
  const created = await run('create', url, '--event', 'violation,revocation');
  const [secret, [id]] = [created.stdout.trim(), /wh_\w+/.exec(created.stderr)];
  expect(await run('test', id)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('delivered: HTTP 204'),
  });
  const [{ body, headers }] = endpoint.accepted;
  expect(new Webhook(secret).verify(body, headers)).toMatchObject({
    type: 'webhook.test',
    data: { webhookId: id },
  });
  expect(proxy.connections).toBe(0);

  endpoint.answer = () => 401;
  const [rotated, disabled] = await Promise.all([run('rotate', id, '--overlap', '0'), run('disable', id)]);
  expect(disabled.stdout).toMatch(/state +disabled since .*: disabled by the token admin/);
  expect(await run('test', id)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('FAILED: HTTP 401'),
  });
  const last = endpoint.requests.at(-1);
  expect(new Webhook(rotated.stdout.trim()).verify(last.body, last.headers).type).toBe('webhook.test');
  expect(() => new Webhook(secret).verify(last.body, last.headers)).toThrow();

  const shown = await Promise.all([
    run('list'),
    run('attempts', id),
    run('replay', id, '--from', '2020-01-01'),
  ]);
  expect(shown).toMatchObject([
    { stdout: expect.stringContaining(`http://127.0.0.1:${endpoint.port}/services/***?***`) },
    { stdout: expect.stringMatching(/FAILED: HTTP 401\n.*delivered: HTTP 204\n$/) },
    { code: 0, stderr: expect.stringContaining('begins once it is enabled') },
  ]);
  const enabled = await run('enable', id, '--json');
  expect(JSON.parse(enabled.stdout)).toMatchObject({
    id,
    state: 'active',
    events: ['violation', 'revocation'],
  });
  expect(await run('delete', id)).toMatchObject({ code: 0 });
  expect(await ledger.client.webhooks.list()).toEqual([]);
  expect(JSON.stringify([shown, enabled, ledger.output])).not.toMatch(/HIDDEN|whsec_/);
});

test.each([
  [{ url: 'ftp://127.0.0.1/' }, 'BAD_BODY', 'url: expected an http'],
  [{ url: `${endpoint.url}/${'x'.repeat(2048)}` }, 'BAD_BODY', '2048'],
  [{ url: `http://ann:100%@127.0.0.1:${endpoint.port}/` }, 'BAD_BODY', '%25'],
  [{ events: ['violations'] }, 'BAD_BODY', 'events.0: expected violation, notice or revocation'],
  [{ secret: 'mine' }, 'BAD_BODY', 'secret'],
  [{ url: `http://[::1]:${endpoint.port}/` }, 'ADDRESS_NOT_ALLOWED', '::1 (loopback)'],
])('bad webhook %# is refused with its cause', async (change, code, cause) => {
  await expect(
    ledger.client.webhooks.create({ url: endpoint.url, events: ['notice'], ...change }),
  ).rejects.toMatchObject({ code, message: expect.stringContaining(cause) });
});

test('a replay needs one starting point that the log has reached', async () => {
  const { webhooks } = ledger.client;
  const { id } = await webhooks.create({ url: endpoint.url, events: ['notice'] });
  await expect(webhooks.replay(id, {})).rejects.toThrow('either fromIndex or fromTime');
  await expect(webhooks.replay(id, { fromIndex: 99 })).rejects.toThrow("fromIndex: past the log's size");
  await expect(webhooks.replay(id, { fromTime: fromNow(HOUR) })).rejects.toThrow('has not come yet');
  await expect(webhooks.replay('wh_other', { fromIndex: 0 })).rejects.toMatchObject({ code: 'NOT_FOUND' });
});
