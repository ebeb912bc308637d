import { act, revoke, story } from '../support/cast.js';
import { newPlace, serve } from '../support/ledger.js';
import { cli } from '../support/processes.js';

const place = await newPlace();
const writer = await serve({ ...place, LEDGER_ROLES: 'ingest' });
const [status, audit] = await Promise.all(
  ['status', ' audit, publish'].map((roles) => serve({ ...place, LEDGER_ROLES: roles })),
);
const cast = await story();
await writer.load(cast);

test('replicas with different roles make one ledger', async () => {
  expect(await status.statusOf(cast.child)).toBe('NOT_REVOKED');
  const token = await writer.token(['reader', 'status'], [cast.airline.id]);
  expect((await status.http(`/v1/chains/${cast.child.id}`, { token })).json.mandates).toHaveLength(2);

  const { checkpoint } = await writer.client.record(await revoke(cast.root, cast.alice));
  expect(await status.statusOf(cast.child)).toBe('REVOKED');
  expect((await audit.client.checkpoint()).note).toBe(checkpoint);
  expect(await audit.verify(await audit.bundle())).toMatchObject({
    authentic: true,
    summary: { counts: { revocation: 1 } },
  });
  for (const replica of [writer, status, audit]) expect((await replica.http('/readyz')).status).toBe(200);
});

test('a replica refuses every route of a role that it lacks, as an outage that names the role, and stores nothing', async () => {
  const size = await writer.size();
  const { paths } = (await status.http('/openapi.json')).json;
  const everywhere = [];
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { 'x-served-by': role }] of Object.entries(methods)) {
      if (!role) everywhere.push(path);
      if (!role) continue;
      const body = method === 'post' ? JSON.stringify(await act(cast.child, cast.sub)) : undefined;
      const replica = role === 'status' ? writer : status;
      const answer = await replica.http(path.replace(/\{\w+\}/g, 'x'), {
        method: method.toUpperCase(),
        body,
      });
      expect([path, answer.status, answer.json]).toMatchObject([
        path,
        503,
        { code: 'ROLE_NOT_SERVED', detail: expect.stringContaining(`the role ${role}`) },
      ]);
    }
  }
  expect([...new Set(everywhere)].filter((path) => path.startsWith('/v1/')).sort()).toEqual([
    '/v1/checkpoints',
    '/v1/consistency',
    '/v1/coop/erasures',
    '/v1/erasures/ids',
    '/v1/feed/positions',
    '/v1/holds',
    '/v1/me',
    '/v1/receivers',
    '/v1/receivers/{id}',
    '/v1/sign-in/blocks',
    '/v1/sign-in/blocks/{id}',
    '/v1/sign-in/pseudonyms',
    '/v1/tokens',
    '/v1/tokens/{id}',
    '/v1/webhooks',
    '/v1/webhooks/{id}',
    ...['attempts', 'disable', 'discard', 'enable', 'replay', 'rotate'].map(
      (verb) => `/v1/webhooks/{id}/${verb}`,
    ),
  ]);
  expect(await writer.size()).toBe(size);
});

test('--roles all is the default spelled out', async () => {
  const replica = await serve({ ...place, LEDGER_ROLES: 'all' });
  const { index } = await replica.client.record(await act(cast.child, cast.sub));
  expect(await replica.statusOf(cast.decision)).toBe('NOT_REVOKED');
  expect((await replica.client.search({ order: 'desc', limit: 1 })).items).toMatchObject([{ index }]);
  await replica.stop();
});

test.each(['reader', 'ingest,,status', ''])('--roles %j is refused, with the choices', async (roles) => {
  expect(await cli(['serve', '--port', '0', '--roles', roles], { env: place })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/--roles.*ingest, status, audit and publish/),
  });
});
