import { digestOf } from '#hacp';
import { act, decide, fromNow, mandate, party, receipt, revoke, story, usd } from '../support/cast.js';
import { linesOf, serve } from '../support/ledger.js';
import { eventually } from '../support/processes.js';

const ledger = await serve();
const victim = await story({ intent: { type: 'flight.book', statement: 'SECRET plans' } });
const envelope = await act(victim.child, victim.sub, { note: 'SECRET note' });
const allow = await receipt(envelope, victim.airline, { policyVersion: 'SECRET policy' });
const revocation = await revoke(victim.child, victim.alice, { reason: 'SECRET reason' });
await ledger.load(victim, envelope, allow, revocation);
await ledger.client.revokeParty({ party: victim.sub.id, reason: 'SECRET dismissal' });
const theirs = [...victim.chain, envelope, allow, revocation];

const visibleTo = async (id) => {
  const { json } = await ledger.http('/v1/records?limit=1000', {
    token: await ledger.token(['reader'], [id]),
  });
  return theirs.filter((record) => json.items.some((item) => item.id === record.id));
};

test('every route that is not public needs a token with its role', async () => {
  const { paths } = (await ledger.http('/openapi.json', { token: '' })).json;
  const roles = ['writer', 'reader', 'status', 'feed'];
  const open = [];
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { description }] of Object.entries(methods)) {
      const [, role, orRole] = /the role (\w+)(?: or (\w+))?/.exec(description) ?? [];
      const call = async (token) =>
        (await ledger.http(path.replace(/\{\w+\}/g, 'x'), { token, method: method.toUpperCase() })).status;
      if (!role) open.push(path);
      else
        expect([
          path,
          await call(''),
          await call('wrong'),
          await call(await ledger.token(roles.filter((r) => r !== role && r !== orRole))),
        ]).toEqual([path, 401, 401, 403]);
    }
  }
  expect(open.filter((path) => path.startsWith('/v1/')).sort()).toEqual([
    '/v1/checkpoints',
    '/v1/consistency',
    '/v1/me',
  ]);
});

test('a token works until it is deleted or expires, and is never shown again', async () => {
  const ask = async ({ token }) => (await ledger.http('/v1/status/x', { token })).status;
  const issued = await ledger.client.createToken({ name: 'a\0', roles: ['status'] });
  expect(await ask(issued)).toBe(200);
  expect(JSON.stringify(await ledger.client.tokens())).not.toContain(issued.token);
  await ledger.client.deleteToken(issued.id);
  expect(await ask(issued)).toBe(401);

  const brief = await ledger.client.createToken({ name: 'b', roles: ['status'], expiresAt: fromNow(4000) });
  await eventually(async () => expect(await ask(brief)).toBe(401));
  await expect(ledger.token(['admin'], ['x'])).rejects.toMatchObject({ code: 'BAD_BODY' });
});

test('each party reads its share', async () => {
  expect(await visibleTo(victim.alice.id)).toEqual(theirs);
  expect(await visibleTo(victim.agent.id)).toEqual(victim.chain);
  expect(await visibleTo(victim.sub.id)).toEqual([...victim.chain, envelope]);
  expect(await visibleTo(victim.airline.id)).toEqual([...victim.chain, allow]);
});

test('a bundle withholds what its reader may not see, and still verifies', async () => {
  const text = await ledger.bundle({}, await ledger.token(['reader'], [victim.airline.id]));
  expect(await ledger.verify(text)).toMatchObject({
    authentic: true,
    summary: { query: { parties: [victim.airline.id] }, withheld: 3 },
  });
  expect(text.match(/SECRET \w+/g).sort()).toEqual(['SECRET plans', 'SECRET policy']);
});

test('an over-broad Mandate opens nothing to its subject', async () => {
  const stranger = party('stranger');
  await ledger.load(
    {},
    await mandate(victim.root, victim.agent, stranger, { constraints: { maxAmount: usd('9000') } }),
  );
  expect(await visibleTo(stranger.id)).toEqual([]);
  await ledger.load({}, await mandate(victim.root, victim.agent, stranger));
  expect(await visibleTo(stranger.id)).toEqual([victim.decision, victim.root]);
});

test("referring to another party's records opens none of them, by any route", async () => {
  const mallory = party('mallory');
  const own = await decide(mallory, { supersedes: [victim.decision.id] });
  const lures = [
    own,
    await mandate(victim.decision, mallory, mallory),
    await mandate(victim.child, mallory, mallory),
    await mandate(own, mallory, victim.sub, { parentMandateRef: victim.child.id }),
    await act(victim.child, mallory),
    await act(own, mallory, {}, { id: victim.root.id }),
    await receipt(envelope, mallory),
    await receipt(envelope, mallory, { mandateRef: own.id }),
  ];
  await ledger.load({ parties: [mallory] }, ...lures);
  await ledger.post(await revoke(victim.root, mallory));
  const token = await ledger.token(['reader'], [mallory.id]);

  const ids = [...theirs, ...lures].map(({ id }) => id);
  const filters = [
    '',
    ...victim.parties.map(({ id }) => `party=${id}`),
    ...ids.flatMap((id) => ['id', 'decision', 'mandate', 'under'].map((name) => `${name}=${id}`)),
  ];
  const paths = [
    ...filters.flatMap((filter) => [`/v1/records?${filter}`, `/v1/bundles?${filter}`]),
    ...ids.flatMap((id) => [`/v1/records/${id}`, `/v1/chains/${id}`, `/v1/impact?id=${id}`]),
    ...theirs.map((record) => `/v1/records/${digestOf(record)}`),
    `/v1/impact?party=${victim.alice.id}`,
  ];
  const secrets = [
    'SECRET',
    victim.alice.id,
    victim.agent.id,
    ...theirs.map((record) => (record.proof ?? record.attestation.proof).proofValue),
  ];
  for (const path of paths) {
    const { status, text } = await ledger.http(path, { token });
    const answer = path.includes('party=') ? text.replace(/"query":\{.*?\}/, '') : text;
    expect([path, [200, 404].includes(status), secrets.filter((secret) => answer.includes(secret))]).toEqual([
      path,
      true,
      [],
    ]);
    if (path.startsWith('/v1/bundles'))
      expect([path, (await ledger.verify(text)).error]).toEqual([path, undefined]);
  }
  const mine = linesOf(await ledger.bundle({}, token)).flatMap(({ body }) => body?.record.id ?? []);
  expect(mine).toEqual(expect.arrayContaining(lures.map(({ id }) => id)));
});
