import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { json, openApi } from '../../../../test/support/gateway.js';
import { eventually } from '../../../../test/support/processes.js';
import { Authenticator } from './authenticator.js';
import { AuthenticateConfig } from './config.js';

const issuer = await openApi();
const [own, other] = [await generateKeyPair('ES256'), await generateKeyPair('ES256')];
const keys = [{ ...(await exportJWK(own.publicKey)), kid: 'k1' }];
const publish = (response, { url }) =>
  json(response, 200, url === '/keys' ? { keys } : { issuer: issuer.url, jwks_uri: `${issuer.url}/keys` });
beforeEach(() => (issuer.answer = publish));

const authenticator = (jwt, onJwtRefused) =>
  new Authenticator(
    AuthenticateConfig.parse({
      apiKeys: { key: 'buyer' },
      jwt: { issuer: issuer.url, audience: 'shop', claim: 'agent', ...jwt },
    }),
    onJwtRefused,
  );
const CLAIMS = { iss: issuer.url, aud: 'shop', agent: 'seller', exp: Date.now() / 1000 + 3600 };
const bearer = async (claims, key = own.privateKey, header) =>
  `Bearer ${await new SignJWT({ ...CLAIMS, ...claims }).setProtectedHeader({ alg: 'ES256', kid: 'k1', ...header }).sign(key)}`;
const discovered = authenticator();

test('an API key or a JWT names its agent', async () => {
  expect(await discovered.agentOf('bearer key')).toBe('buyer');
  expect(await discovered.agentOf(await bearer())).toBe('seller');
  expect(
    await authenticator({ issuer: 'idp', jwksUrl: `${issuer.url}/keys` }).agentOf(
      await bearer({ iss: 'idp' }),
    ),
  ).toBe('seller');
});

test.each([
  ['no header', undefined],
  ['part of a key', 'Bearer ke'],
  ['another scheme', 'Basic key'],
  ['another issuer', bearer({ iss: 'https://other.example' })],
  ['another audience', bearer({ aud: 'bank' })],
  ['an expired token', bearer({ exp: 1 })],
  ['a token that never expires', bearer({ exp: undefined })],
  ['a claim that is no text', bearer({ agent: ['seller'] })],
  ['another key', bearer({}, other.privateKey)],
  ['an unknown key', bearer({}, other.privateKey, { kid: 'k2' })],
  ['the public key as a secret', bearer({}, Buffer.from(JSON.stringify(keys[0])), { alg: 'HS256' })],
  ['no signature', `Bearer ${new UnsecuredJWT(CLAIMS).encode()}`],
])('%s proves nobody', async (_, header) => expect(await discovered.agentOf(await header)).toBeUndefined());

test('the operator is told why a JWT was refused', async () => {
  const told = [];
  const telling = authenticator({}, (why) => told.push(why));
  for (const claims of [{}, { aud: 'bank' }, { exp: 1 }, { agent: undefined }])
    await telling.agentOf(await bearer(claims));
  expect(told).toEqual([
    'the token is for another audience than "shop"',
    'the token has expired',
    'the token has no text in its claim agent',
  ]);
});

test('an algorithm that is not listed proves nobody', async () => {
  expect(await authenticator({ algorithms: ['RS256'] }).agentOf(await bearer())).toBeUndefined();
});

test.each([{}, { jwksUrl: `${issuer.url}/keys` }])(
  'an issuer that is down is an outage, and is not asked for each call (%j)',
  async (jwt) => {
    const [fresh, token] = [authenticator(jwt), await bearer()];
    issuer.reset();
    issuer.answer = (response) => json(response, 503, {});
    for (let i = 0; i < 20; i++)
      await expect(fresh.agentOf(token)).rejects.toMatchObject({ code: 'VERIFICATION_UNAVAILABLE' });
    expect(issuer.requests.length).toBeLessThan(10);
    expect(await fresh.agentOf('Bearer key')).toBe('buyer');
    issuer.answer = publish;
    expect(await eventually(() => fresh.agentOf(token))).toBe('seller');
  },
);
