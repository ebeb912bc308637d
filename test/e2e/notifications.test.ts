import { Webhook } from 'standardwebhooks';
import { openStore } from '../../apps/approvals/src/store/database.js';
import { sampleMessage, sampleProposal, startService } from '../support/approvals.js';
import { openEndpoint } from '../support/endpoint.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { openMailServer } from '../support/mail-server.js';
import { atEnd, eventually } from '../support/processes.js';

// Each wait in the service is set to an hour, and `skipWaits` ends them, so no test depends on the clock.

const SECRETS = ['a', 'b'].map((letter) => `whsec_${btoa(letter.repeat(32))}`);
let ledger, agent;

beforeAll(async () => {
  ledger = await start(await newPlace());
});

async function setUp(channel, more = {}) {
  const [mailServer, endpoint] = await Promise.all([openMailServer(), openEndpoint()]);
  const channels = {
    mail: { smtpUrl: `smtp://127.0.0.1:${mailServer.port}`, mailFrom: 'Approvals <approvals@acme.example>' },
    webhook: { webhookUrl: endpoint.url, webhookSecret: SECRETS.join(), webhookAllow: '127.0.0.1' },
  };
  const service = await startService({
    ledger,
    token: await ledger.token(['admin']),
    mailQuietSeconds: 3600,
    notifyRetrySeconds: '3600,3600',
    ...Object.assign({}, ...channel.split(' ').map((name) => channels[name])),
    ...more,
  });
  agent ??= await service.agent();
  const db = await openStore(service.options);
  atEnd(() => db.destroy());
  const queued = () => db.selectFrom('notifications').selectAll().execute();
  return {
    service,
    mailServer,
    endpoint,
    queued,
    drained: () => eventually(async () => expect(await queued()).toEqual([])),
    failed: (step) =>
      eventually(async () => {
        expect(new Set((await queued()).map(({ retry }) => JSON.parse(retry)?.step))).toEqual(
          new Set([step]),
        );
      }),
    skipWaits: () =>
      db.transaction().execute(async (tx) => {
        await tx.updateTable('notification_leases').set({ ends_at: 0 }).execute();
        for (const { channel, request_id, retry } of await tx
          .selectFrom('notifications')
          .selectAll()
          .execute())
          await tx
            .updateTable('notifications')
            .set({ due_at: 1, retry: retry && JSON.stringify({ ...JSON.parse(retry), dueAt: 1 }) })
            .where((where) => where.and({ channel, request_id }))
            .execute();
      }),
    async invited(name) {
      const person = { id: `did:web:acme.example:${name}`, email: `${name}@acme.example` };
      await service.http('/v1/invites', { json: { person: person.id, email: person.email } });
      return person;
    },
    ask: ({ id }, refId, at = service) =>
      at.clientOf(agent).ask({ person: id, session: refId, message: sampleMessage(refId) }),
    /** The counter, which moves just after the store does. */
    counted: (name, result, count) =>
      eventually(async () =>
        expect((await service.http('/metrics')).text).toContain(
          `hacp_approvals_notifications_total{channel="${name}",result="${result}"} ${count}\n`,
        ),
      ),
  };
}

test("a proposal brings one mail and one signed event, with its link and none of the agent's words", async () => {
  const { service, mailServer, endpoint, invited, ask, drained, counted } = await setUp('mail webhook');
  const alice = await invited('alice');
  const propose = () => service.clientOf(agent).propose(sampleProposal(alice));
  const [{ id, url, expiresAt }] = [await propose(), await propose()];
  await drained();

  const [mail, event] = [mailServer.mails[0], endpoint.requests[0]];
  expect([mailServer.mails.length, endpoint.requests.length]).toEqual([1, 1]);
  expect(mail).toMatchObject({ recipients: [alice.email], subject: 'A request is waiting for you' });
  expect(mail.text.match(/https?:\S+/g)).toEqual([url]);
  for (const secret of SECRETS)
    expect(new Webhook(secret).verify(event.body, event.headers)).toEqual({
      type: 'request.pending',
      timestamp: expect.any(String),
      data: { id, type: 'proposal', person: alice.id, agent: agent.id, url, expiresAt },
    });
  expect(mail.raw + event.body).not.toMatch(/laptop|Monday/);
  expect((await service.http(`/v1/inbox/requests/${id}`, { token: null })).status).toBe(401);

  await ask({ id: 'did:web:acme.example:no-address' }, 'q');
  await counted('mail', 'skipped', 1);
  await counted('webhook', 'delivered', 2);
});

test('two replicas tell of each request once, and a flood becomes one further mail without what was cancelled', async () => {
  const { service, mailServer, endpoint, invited, ask, drained, queued, skipWaits } =
    await setUp('mail webhook');
  const replica = await service.another();
  const bob = await invited('bob');
  const first = await ask(bob, 'first');
  await drained();
  const flood = await Promise.all(
    [...'abcdefgh'].map((refId, i) => ask(bob, refId, i % 2 ? replica : service)),
  );
  await eventually(async () =>
    expect((await queued()).map(({ channel }) => channel)).toEqual(Array(8).fill('mail')),
  );
  expect(endpoint.requests.map(({ data }) => data.id).sort()).toEqual(
    [first, ...flood].map(({ id }) => id).sort(),
  );
  expect(mailServer.mails).toHaveLength(1);
  expect((await replica.http('/metrics')).text).toContain(
    'hacp_approvals_notifications_queued{channel="mail"} 8\n',
  );

  await service.clientOf(agent).cancelQuestion(flood[0].id);
  await skipWaits();
  await drained();
  expect(mailServer.mails.map(({ subject }) => subject)).toEqual([
    'A request is waiting for you',
    '7 requests are waiting for you',
  ]);
  expect(mailServer.mails[1].text).not.toContain(flood[0].id);
  await Promise.all([service.close(), replica.close()]);
});

test('a failed event is sent again after a restart, under the same id, until it is taken, dropped or given up', async () => {
  const { service, endpoint, ask, failed, drained, skipWaits } = await setUp('webhook');
  endpoint.answer = () => 500;
  const [taken, cancelled, hopeless] = await Promise.all(
    ['a', 'b', 'c'].map((name) => ask({ id: name }, name)),
  );
  await failed(1);
  await service.clientOf(agent).cancelQuestion(cancelled.id);
  await service.close();

  endpoint.answer = ({ data }) => (data.id === taken.id ? 204 : 500);
  await skipWaits();
  const restarted = await service.another();
  await failed(2);
  await skipWaits();
  await drained();
  const attemptsAt = ({ id }) => endpoint.requests.filter((each) => each.id === `evt_${id}`).length;
  expect([taken, cancelled, hopeless].map(attemptsAt)).toEqual([2, 1, 3]);
  await eventually(async () => {
    const { text } = await restarted.http('/metrics');
    const counts = Object.fromEntries(
      [...text.matchAll(/channel="webhook",result="(\w+)"} (\d+)/g)].map(([, name, n]) => [name, +n]),
    );
    expect(counts).toEqual({ delivered: 1, failed: 2, abandoned: 1, dropped: 1, skipped: 0 });
  });
  await restarted.close();
});

test('a mailbox that hangs or does not exist holds up neither the agent nor another person', async () => {
  const { mailServer, invited, ask, drained, counted } = await setUp('mail');
  const [slow, gone, dana] = [await invited('slow'), await invited('gone'), await invited('dana')];
  let answer;
  const hanging = new Promise((resolve) => (answer = resolve));
  mailServer.onRecipient = (address) => ({ [slow.email]: hanging, [gone.email]: 550 })[address];
  await ask(slow, 'q');
  await eventually(() => expect(mailServer.recipients).toEqual([slow.email]));
  for (const person of [gone, dana]) await ask(person, 'q');
  await counted('mail', 'abandoned', 1);
  await counted('mail', 'delivered', 1);
  expect(mailServer.mails.map(({ recipients }) => recipients)).toEqual([[dana.email]]);
  answer();
  await drained();
  expect(mailServer.to(slow.email)).toHaveLength(1);
});

test('a webhook on loopback stops the start unless its address is listed', async () => {
  await expect(setUp('webhook', { webhookAllow: undefined })).rejects.toThrow(
    /^LEDGER_APPROVALS_WEBHOOK_URL: 127.0.0.1 \(loopback\).* LEDGER_APPROVALS_WEBHOOK_ALLOW does not list it/,
  );
});
