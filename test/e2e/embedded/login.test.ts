import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { startService } from '../../support/approvals.js';
import { json, openApi } from '../../support/gateway.js';
import { CLIENT, openProvider } from '../../support/identity-provider.js';
import { start } from '../../support/in-process.js';
import { newPlace } from '../../support/ledger.js';
import { prefixProxy } from '../../support/prefix-proxy.js';
import { BIN, eventually, launch, tempDir, tempFile } from '../../support/processes.js';
import { loadTest } from '../../support/quick.js';

const provider = await openProvider({ ada: { groups: ['admins'] }, guest: {} });
const front = await prefixProxy('/ledger');
const mapping = tempFile('rules: [{ when: { groups: admins }, roles: [admin], parties: all }]');
const ledger = await start({
  ...(await newPlace()),
  LEDGER_OIDC_ISSUER: provider.url,
  LEDGER_OIDC_AUDIENCE: front.url,
  LEDGER_OIDC_CLIENT_ID: CLIENT,
  LEDGER_OIDC_MAPPING: mapping,
});
front.target = ledger.url;

/** A server that claims to be a ledger, or a provider. */
const impostor = await openApi();
const { json: info } = await ledger.http('/.well-known/hacp-ledger.json');
const advertise = (signIn, more = {}) =>
  (impostor.answer = (response, { url }) =>
    json(response, 200, more[url] ?? { ...info, signIn: { ...info.signIn, ...signIn } }));
const tokensSentToImpostor = () => impostor.requests.filter(({ headers }) => headers.authorization);

let home;
beforeEach(() => {
  home = tempDir();
  provider.reset();
  impostor.reset();
});
const begin = (args, env) =>
  launch(process.execPath, [BIN, ...args], { env: { XDG_CONFIG_HOME: home, LEDGER_URL: front.url, ...env } });
const run = (...args) => begin(args).done;
async function login(name, ...args) {
  const command = begin(['login', ...args]);
  await provider.answer((await command.printed(/open (\S+)\n/))[1], name);
  return command.done;
}
const savedFiles = () =>
  readdirSync(home, { recursive: true })
    .filter((name) => /sign-ins\/./.test(name))
    .map((name) => join(home, name));
const saved = () => JSON.parse(readFileSync(savedFiles()[0], 'utf8'));
/** Makes the saved token due for a refresh. */
function age(changes = { refreshAt: 0, expiresAt: 0 }) {
  const old = saved();
  writeFileSync(savedFiles()[0], JSON.stringify({ ...old, credentials: { ...old.credentials, ...changes } }));
}
const refreshes = () => provider.requests.filter((path) => path === '/token').length;
const failure = (code, text) => ({ code, stderr: expect.stringContaining(text) });

test('after login, commands need no token and share one refresh, until logout', async () => {
  const id = await ledger.client.signIn.pseudonym({ subject: 'ada' });
  expect(await login('ada')).toMatchObject({ code: 0, stdout: expect.stringContaining(id) });
  const modes = () => [savedFiles()[0], dirname(savedFiles()[0])].map((path) => statSync(path).mode & 0o777);
  expect(modes()).toEqual([0o600, 0o700]);

  const first = saved().credentials;
  age();
  provider.reset();
  const results = await Promise.all([run('whoami'), run('sign-in', 'pseudonym', 'ada')]);
  expect(results).toMatchObject(Array(2).fill({ code: 0, stdout: expect.stringContaining(id) }));
  const { refreshToken } = saved().credentials;
  expect([refreshes(), savedFiles().length, modes()[0]]).toEqual([1, 1, 0o600]);
  expect(refreshToken).not.toBe(first.refreshToken);

  expect(await run('whoami', '--url', impostor.url)).toMatchObject(failure(2, 'hacp-ledger login'));
  expect(impostor.requests).toEqual([]);

  expect(await run('logout', '--url', `${front.url}/`)).toMatchObject({ code: 0, stderr: '' });
  expect(savedFiles()).toEqual([]);
  const body = new URLSearchParams({
    grant_type: 'refresh_token',
    refresh_token: refreshToken,
    client_id: CLIENT,
  });
  expect(await (await fetch(`${provider.url}/token`, { method: 'POST', body })).json()).toMatchObject({
    error: 'invalid_grant',
  });
});

test("a ledger that names another's audience gets no token, even if the provider ignores what is asked for", async () => {
  advertise({});
  expect(await run('login', '--url', impostor.url)).toMatchObject(failure(2, 'not its own address'));
  expect(provider.requests).toEqual([]);

  advertise({ audience: impostor.url });
  provider.fixedAudience = front.url;
  expect(await login('ada', '--url', impostor.url)).toMatchObject(failure(1, 'not for the audience'));
  expect([tokensSentToImpostor(), savedFiles()]).toEqual([[], []]);
});

loadTest(
  'a token that would open another service too is used only if the person has named that',
  async () => {
    provider.extraAudience = 'payroll';
    expect(await login('ada')).toMatchObject(failure(1, 'also for "payroll"'));
    expect(await login('ada', '--audience', 'payroll')).toMatchObject({ code: 0 });
    provider.extraAudience = 'wiki';
    age();
    expect(await run('whoami')).toMatchObject(failure(1, 'also for "wiki"'));
  },
);

loadTest("a false provider cannot send the person to the real one's page", async () => {
  const real = await (await fetch(`${provider.url}/.well-known/openid-configuration`)).json();
  const discovery = { ...real, issuer: impostor.url, token_endpoint: `${impostor.url}/token` };
  advertise(
    { issuer: impostor.url, audience: impostor.url },
    { '/.well-known/openid-configuration': discovery },
  );
  const result = await run('login', '--url', impostor.url);
  expect(result).toMatchObject(failure(2, 'has its sign-in page at'));
  expect(result.stderr).not.toContain('user_code');
  expect(impostor.requests.map(({ url }) => url)).not.toContain('/token');
});

loadTest("an audience that is not the ledger's address must be given, and must be the ledger's", async () => {
  expect(await run('login', '--url', ledger.url, '--audience', 'other')).toMatchObject(
    failure(2, 'not its own address'),
  );
  expect(await run('login', '--issuer', impostor.url)).toMatchObject(failure(1, 'names the issuer'));
  expect(await login('ada', '--url', ledger.url, '--audience', front.url)).toMatchObject({ code: 0 });
  expect(await run('whoami', '--url', ledger.url)).toMatchObject({ code: 0 });
  expect(await run('whoami')).toMatchObject(failure(2, 'hacp-ledger login'));
});

test("the provider's words cannot steer the terminal", async () => {
  provider.deviceAnswer = { user_code: 'AB\x1b[2J\nCD' };
  const { code, stderr } = await login('no\x1b]0;x\x07\u202e');
  expect(code).toBe(1);
  expect(stderr).toContain('code AB\\u001b[2J\\u000aCD');
  expect(stderr).toContain('access_denied: no\\u001b]0;x\\u0007\\u202e');
});

loadTest('a login that fails says why, and saves nothing', async () => {
  expect(await login('guest')).toMatchObject(failure(1, 'no rule of the mapping matches'));
  provider.tokenFormat = 'opaque';
  expect(await login('ada')).toMatchObject(failure(1, 'is no JWT'));
  provider.deviceAnswer = { expires_in: 1 };
  expect(await run('login')).toMatchObject(failure(1, 'the code has expired'));
  provider.deviceAnswer = { verification_uri_complete: 'javascript:alert(1)' };
  expect(await run('login')).toMatchObject(failure(1, 'neither https nor on this machine'));
  provider.isDown = true;
  expect(await run('login')).toMatchObject(failure(1, 'PROVIDER_UNREACHABLE'));
  advertise({ deviceClientId: undefined });
  expect(await run('login', '--url', impostor.url)).toMatchObject(failure(1, 'LEDGER_OIDC_CLIENT_ID'));
  expect(savedFiles()).toEqual([]);
});

loadTest('a login outlasts a short outage of the provider', async () => {
  const command = begin(['login']);
  const [, address] = await command.printed(/open (\S+)\n/);
  Object.assign(provider, { isDown: true, requests: [] });
  await eventually(() => expect(refreshes()).toBeGreaterThan(1));
  provider.isDown = false;
  await provider.answer(address, 'ada');
  expect(await command.done).toMatchObject({ code: 0 });
});

loadTest('in an outage the token serves until it expires, and the sign-in is kept', async () => {
  await login('ada');
  provider.isDown = true;
  age({ refreshAt: 0 });
  expect(await run('whoami')).toMatchObject({ code: 0 });
  age();
  expect(await run('whoami')).toMatchObject(failure(1, 'PROVIDER_UNREACHABLE'));
  provider.isDown = false;
  expect(await run('whoami')).toMatchObject({ code: 0 });

  age({ refreshAt: 0, refreshToken: 'revoked' });
  expect(await run('whoami')).toMatchObject(failure(1, 'no longer renews it. Run hacp-ledger login'));
  provider.isDown = true;
  expect(await run('logout')).toMatchObject(failure(0, 'the refresh token is not revoked'));
  expect(savedFiles()).toEqual([]);
});

loadTest("a killed command's lock, a damaged file and an empty token are each dealt with", async () => {
  await login('ada');
  const [file] = savedFiles();
  age();
  writeFileSync(`${file}.lock`, '');
  utimesSync(`${file}.lock`, 0, 0);
  expect(await run('whoami')).toMatchObject({ code: 0 });
  expect(await run('whoami', '--token', '')).toMatchObject(failure(2, 'is empty'));
  expect(await begin(['whoami'], { LEDGER_TOKEN: '' }).done).toMatchObject(failure(2, 'is empty'));
  expect((await run('whoami', '--token', await ledger.token(['feed']))).stdout).toContain('feed');
  writeFileSync(file, '{"url":');
  expect(await run('whoami')).toMatchObject(failure(2, `cannot use the sign-in in ${file}`));
  writeFileSync(`${file}.draft`, 'the tokens of a command that was killed');
  expect([(await run('logout')).code, savedFiles()]).toEqual([0, []]);
});

loadTest('a stream that reconnects after its token has expired goes on with a new one', async () => {
  provider.tokenSeconds = 4;
  await login('ada');
  const tokens = () =>
    new Set(
      front.requests
        .filter(({ url }) => url.includes('/findings/stream'))
        .map(({ headers }) => headers.authorization),
    );
  const command = begin(['findings', '--follow']);
  await eventually(() => expect(tokens().size).toBe(1));
  await eventually(() => expect(Date.now()).toBeGreaterThan(saved().credentials.expiresAt + 1000));
  front.cutOff();
  await eventually(() => expect(tokens().size).toBe(2));
  await command.printed(/again/);
  await command.stop();
});

loadTest('the approvals service takes the sign-in, and is sent it only if login named it', async () => {
  const service = await startService({ ledger });
  const invite = (url) => run('approvals', 'invite', 'did:web:acme.example:bob', '--approvals', url);
  await login('ada', '--approvals', service.url);
  expect(await invite(service.url)).toMatchObject({ code: 0 });
  expect(await invite(impostor.url)).toMatchObject(failure(2, 'login --approvals'));
  expect(impostor.requests).toEqual([]);
});

loadTest('an admin checks a mapping, and blocks and unblocks a sign-in', async () => {
  const admin = async (...args) => (await ledger.cli(['sign-in', ...args])).stdout;
  expect(await admin('check', mapping, '--claims', tempFile('{"groups": ["admins"]}'))).toBe(
    'Rule 1 grants admin for all\n',
  );
  await login('ada');
  const [, id] = /\((\w+)\)/.exec(await admin('block', '--subject', 'ada'));
  expect(await run('whoami')).toMatchObject(failure(1, 'an admin has blocked'));
  expect(await admin('blocks')).toContain(id);
  await admin('unblock', id);
  expect(await run('whoami')).toMatchObject({ code: 0 });
  expect(await run('sign-in', 'block', '--identity', 'did:web:x')).toMatchObject(
    failure(0, 'names no identity'),
  );
});
