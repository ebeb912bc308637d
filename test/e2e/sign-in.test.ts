import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { decodeJwt, generateKeyPair, UnsecuredJWT } from 'jose';
import { act, story } from '../support/cast.js';
import { ask } from '../support/coop.js';
import { openProvider } from '../support/identity-provider.js';
import { start } from '../support/in-process.js';
import { newPlace, serve } from '../support/ledger.js';
import { cli, eventually, tempDir, tempFile } from '../support/processes.js';
import { loadTest } from '../support/quick.js';

const AUDIENCE = 'https://ledger.acme.example';
const PEOPLE = 'did:web:acme.example:people';
const provider = await openProvider({
  ada: { groups: ['admins', 'staff'] },
  alice: { groups: ['staff'] },
  bob: { groups: ['staff'] },
  walt: { groups: ['writers'] },
  wendy: { groups: ['writers'] },
  leaver: { groups: ['admins'] },
  guest: { groups: ['visitors'] },
});
const MAPPING = `
identity: '${PEOPLE}:{sub}'
rules:
  - { when: { groups: admins }, roles: [admin], parties: all }
  - { when: { groups: writers }, roles: [writer], parties: all }
  - { when: { groups: staff }, roles: [reader], parties: ['${PEOPLE}:{sub}'] }
`;
const settings = {
  LEDGER_OIDC_ISSUER: provider.url,
  LEDGER_OIDC_AUDIENCE: AUDIENCE,
  LEDGER_OIDC_MAPPING: tempFile(MAPPING),
};
const place = { ...(await newPlace()), ...settings };
const ledger = await start(place);
const replica = await start(place);

const tokenOf = (name) => provider.tokenFor(name, AUDIENCE);
const me = async (token, server = ledger) => server.http('/v1/me', { token: await token });
const statusOf = async (token, server) => (await me(token, server)).status;
const claims = decodeJwt(await tokenOf('ada'));
const forged = (changes, header, key) => provider.sign({ ...claims, ...changes }, header, key);
const { privateKey: strangersKey } = await generateKeyPair('ES256');

/** Moves the clock by which the ledgers in this process age the provider's keys. */
let skippedMs = 0;
const realNow = performance.now.bind(performance);
jest.spyOn(performance, 'now').mockImplementation(() => realNow() + skippedMs);
const skip = (seconds) => (skippedMs += seconds * 1000);
afterEach(() => provider.reset());

test("the provider's token has the roles and parties of its rule", async () => {
  const id = expect.stringMatching(/^oidc_[0-9a-f]{32}$/);
  expect((await me(tokenOf('ada'))).json).toEqual({ id, roles: ['admin'] });
  expect((await me(tokenOf('alice'))).json).toEqual({ id, roles: ['reader'], parties: [`${PEOPLE}:alice`] });
  const [token, cast] = [await tokenOf('alice'), await story()];
  await ledger.load(cast);
  expect((await ledger.http('/v1/records', { token })).json.items).toEqual([]);
  expect((await ledger.post(cast.child, token)).json.code).toBe('FORBIDDEN');
});

test('a token with no mapped role is refused with the reason, as is every token if there is no mapping', async () => {
  expect((await me(tokenOf('guest'))).json).toMatchObject({
    status: 403,
    detail: expect.stringContaining('no rule of the mapping matches'),
  });
  const unmapped = await start({ ...place, LEDGER_OIDC_MAPPING: '' });
  expect((await me(tokenOf('ada'), unmapped)).json).toMatchObject({
    status: 403,
    detail: expect.stringContaining('LEDGER_OIDC_MAPPING'),
  });
  await unmapped.close();
});

const now = () => Math.floor(Date.now() / 1000);
test.each([
  ['another issuer', () => forged({ iss: `${provider.url}/` }), 'another issuer'],
  ['another audience', () => provider.tokenFor('ada', 'https://wiki.acme.example'), 'another audience'],
  ['no audience', () => forged({ aud: undefined }), 'no claim aud'],
  ['an expiry a moment ago', () => forged({ exp: now() - 1 }), 'has expired'],
  ['an expiry long ago', () => forged({ exp: 1 }), 'has expired'],
  ['no expiry', () => forged({ exp: undefined }), 'no claim exp'],
  ['a start in the future', () => forged({ nbf: now() + 300 }), 'not valid yet'],
  ['no subject', () => forged({ sub: undefined }), 'no claim sub'],
  ['an empty subject', () => forged({ sub: '' }), 'no claim sub'],
  ['a shared secret', () => forged({}, { alg: 'HS256' }, Buffer.alloc(32)), 'algorithm'],
  ['no signature', () => new UnsecuredJWT(claims).encode(), 'algorithm'],
  ["a stranger's signature", () => forged({}, {}, strangersKey), 'wrong signature'],
  ['an ID token', () => provider.idTokenFor('ada'), 'another audience'],
  [
    'an ID token that names the ledger too',
    () => forged({ aud: ['console', AUDIENCE] }, { typ: 'JWT' }),
    'ID token',
  ],
  [
    'an ID token with a scope',
    () => forged({ scope: 'openid', at_hash: 'x' }, { typ: undefined }),
    'ID token',
  ],
  ['a token of another type', () => forged({ scope: 'openid' }, { typ: 'logout+jwt' }), 'ID token'],
  ['a token that is bound to a key', () => forged({ cnf: { jkt: 'x' } }), 'only bearer tokens'],
  ['no JSON', () => 'eyxx.yy.zz', 'not a valid JWT'],
])('%s is refused', async (_, token, reason) => {
  expect((await me(token())).json).toMatchObject({ status: 401, detail: expect.stringContaining(reason) });
});

test.each([{ scope: 'openid' }, { scp: ['ledger'] }])(
  'an access token with no type of its own is known by %j',
  async (scope) => {
    expect(await statusOf(forged(scope, { typ: 'JWT' }))).toBe(200);
  },
);

test('a submitter is logged as a pseudonym that an admin can work out, and that only this ledger uses', async () => {
  const cast = await story();
  await ledger.load(cast);
  const submitterAt = async (server, name) =>
    (await server.post(await act(cast.child, cast.sub), await tokenOf(name))).json.submitter;
  const pseudonym = await ledger.client.signIn.pseudonym({ subject: 'walt' });
  expect([await submitterAt(ledger, 'walt'), await submitterAt(replica, 'walt')]).toEqual([
    pseudonym,
    pseudonym,
  ]);
  expect(await submitterAt(ledger, 'wendy')).not.toBe(pseudonym);
  expect(await ledger.client.signIn.pseudonym({ subject: 'walt', issuer: 'https://old.example' })).not.toBe(
    pseudonym,
  );
  const bundle = await ledger.bundle();
  expect(bundle).toContain(pseudonym);
  expect(bundle).not.toContain('"walt"');

  const other = await start({ ...(await newPlace()), ...settings });
  expect(await other.client.signIn.pseudonym({ subject: 'walt' })).not.toBe(pseudonym);
  await other.close();
});

test("a Co-Op session stays its writer's from one token to the next", async () => {
  const write = async (name) =>
    (await ledger.http('/v1/coop/s1/entries', { json: ask(randomUUID()), token: await tokenOf(name) }))
      .status;
  expect([await write('walt'), await write('walt'), await write('wendy')]).toEqual([201, 201, 403]);
});

test('a block refuses old and new tokens on every replica, until it is lifted', async () => {
  const { signIn } = ledger.client;
  const earlier = await tokenOf('ada');
  const ada = await signIn.block({ identity: `${PEOPLE}:ada` });
  expect(ada).toMatchObject({ covers: 'person', createdBy: 'admin' });
  expect(await signIn.block({ identity: `${PEOPLE}:ada` })).toEqual(ada);
  const bob = await signIn.block({ subject: 'bob' });
  const statuses = () =>
    Promise.all([earlier, ...['ada', 'bob', 'alice'].map(tokenOf)].map((token) => statusOf(token, replica)));
  expect(await statuses()).toEqual([401, 401, 401, 200]);
  expect((await signIn.blocks()).map(({ id }) => id).sort()).toEqual([ada.id, bob.id]);
  for (const { id } of [ada, bob]) await signIn.unblock(id);
  expect(await statuses()).toEqual([200, 200, 200, 200]);
  await expect(signIn.unblock(ada.id)).rejects.toMatchObject({ code: 'NOT_FOUND' });
});

test('if the mapping names no identity, a block says so, and refuses those whose one party it is', async () => {
  const server = await start({
    ...place,
    LEDGER_OIDC_MAPPING: tempFile(MAPPING.replace(/^identity.*/m, '')),
  });
  const block = await server.client.signIn.block({ identity: `${PEOPLE}:alice` });
  expect([block.covers, await statusOf(tokenOf('alice'), server)]).toEqual(['party', 401]);
  await server.client.signIn.unblock(block.id);
  await server.close();
});

test("offboard ends a person's sign-in, even one with no parties", async () => {
  const token = await tokenOf('leaver');
  const request = { party: `${PEOPLE}:leaver`, reason: 'left' };
  await ledger.client.offboard({ ...request, dryRun: true });
  expect(await statusOf(token, replica)).toBe(200);
  await ledger.client.offboard(request);
  expect([await statusOf(token, replica), await statusOf(tokenOf('leaver'))]).toEqual([401, 401]);
});

loadTest('pseudonyms and blocks outlast a backup and a restore', async () => {
  const { id } = await ledger.client.signIn.block({ subject: 'gone' });
  const [folder, target] = [join(tempDir(), 'backup'), await newPlace()];
  expect(await cli(['backup', folder], { env: place })).toMatchObject({ code: 0 });
  const checkpoint = tempFile((await ledger.client.checkpoint()).note);
  expect(await cli(['restore', folder, '--checkpoint', checkpoint], { env: target })).toMatchObject({
    code: 0,
  });
  const restored = await start({ ...target, ...settings });
  expect(await restored.client.signIn.pseudonym({ subject: 'gone' })).toBe(id);
  expect(await restored.client.signIn.blocks()).toEqual(await ledger.client.signIn.blocks());
  await restored.close();
});

loadTest(
  'a ledger starts while the provider hangs, and takes an admin token that looks like a JWT',
  async () => {
    provider.intercept = () => true;
    const adminToken = await forged({ exp: 1 });
    const server = await serve({ ...(await newPlace()), ...settings, LEDGER_ADMIN_TOKEN: adminToken });
    expect((await me(adminToken, server)).json.id).toBe('admin');
    expect((await me(tokenOf('ada'), server)).json).toMatchObject({
      status: 503,
      detail: expect.stringContaining('no answer in time'),
    });
    const { code, stderr } = await server.stop();
    expect([code, stderr]).toEqual([0, expect.stringContaining("cannot get the identity provider's keys")]);
  },
);

test('unknown key ids do not make the ledger flood the provider', async () => {
  skip(5);
  const tokens = await Promise.all(
    Array.from({ length: 100 }, () => forged({ iat: 1 }, { kid: randomUUID() }, strangersKey)),
  );
  const began = realNow();
  const statuses = await Promise.all(tokens.slice(50).map((token) => statusOf(token)));
  for (const token of tokens.slice(0, 50)) statuses.push(await statusOf(token));
  expect(new Set(statuses)).toEqual(new Set([401]));
  const allowed = 1 + (realNow() - began) / 3000;
  expect(provider.requests.filter((path) => path === '/jwks').length).toBeLessThanOrEqual(allowed);
});

test("the provider's new key works at once, and a withdrawn one for five minutes", async () => {
  const old = await tokenOf('ada');
  await provider.rotateKey({ keepOld: true });
  skip(5);
  expect([await statusOf(tokenOf('ada')), await statusOf(old)]).toEqual([200, 200]);

  // The keys have just been fetched, so a token under a still newer key may have to wait. It is never called invalid.
  await provider.rotateKey({ keepOld: false });
  expect([200, 503]).toContain(await statusOf(tokenOf('ada')));
  skip(300);
  expect([await statusOf(old), await statusOf(tokenOf('ada'))]).toEqual([401, 200]);
});

test('in an outage, static tokens work, cached keys work for an hour, and what cannot be checked is a 503', async () => {
  skip(300);
  const [token, fixed] = [await tokenOf('ada'), await ledger.token(['reader'])];
  expect(await statusOf(token)).toBe(200);
  provider.isDown = true;
  skip(3000);
  expect(await statusOf(token)).toBe(200);
  expect(await statusOf(forged({ iat: 1 }, { kid: 'new' }))).toBe(503);
  expect(await statusOf(forged({}, {}, strangersKey))).toBe(401);
  const age = /^hacp_ledger_oidc_keys_age_seconds (\S+)/m.exec((await ledger.http('/metrics')).text)[1];
  expect(Number(age)).toBeGreaterThan(3000);
  skip(600);
  expect((await me(token)).json).toMatchObject({ status: 503, code: 'VERIFICATION_UNAVAILABLE' });
  expect(await statusOf(fixed)).toBe(200);

  const started = await start(place);
  expect([await statusOf(fixed, started), await statusOf(token, started)]).toEqual([200, 503]);
  provider.isDown = false;
  skip(5);
  for (const server of [ledger, started])
    await eventually(async () => expect(await statusOf(token, server)).toBe(200));
});

test.each([
  [{ LEDGER_OIDC_AUDIENCE: '' }, 'LEDGER_OIDC_AUDIENCE: must be set together with LEDGER_OIDC_ISSUER'],
  [{ LEDGER_OIDC_ISSUER: '' }, 'LEDGER_OIDC_ISSUER: must be set together with LEDGER_OIDC_AUDIENCE'],
  [{ LEDGER_OIDC_ISSUER: 'http://login.invalid' }, 'expected an https URL'],
  [
    { LEDGER_OIDC_ISSUER: `${provider.url}/.well-known/openid-configuration` },
    "expected the provider's issuer",
  ],
  [{ LEDGER_OIDC_CLIENT_ID: AUDIENCE }, 'give the API an audience of its own'],
  [{ LEDGER_OIDC_MAPPING: 'absent.yaml' }, 'cannot read absent.yaml'],
])('the ledger does not start with %j', async (change, reason) => {
  await expect(start({ ...place, ...change })).rejects.toThrow(reason);
});
