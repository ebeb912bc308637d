import { story } from '../support/cast.js';
import { CLIENT, openProvider } from '../support/identity-provider.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { prefixProxy } from '../support/prefix-proxy.js';
import { eventually, tempFile } from '../support/processes.js';
import { loadTest } from '../support/quick.js';
import { expectUsable, hashOf, open, requests, signIn, tabTo, textOf } from './driver.js';

const provider = await openProvider({ ada: { groups: ['auditors'] }, guest: {} });
const front = await prefixProxy('/audit/ledger');
provider.allowRedirectTo(`${front.url}/`);
const ledger = await start({
  ...(await newPlace()),
  LEDGER_OIDC_ISSUER: provider.url,
  LEDGER_OIDC_AUDIENCE: front.url,
  LEDGER_OIDC_CLIENT_ID: CLIENT,
  LEDGER_OIDC_MAPPING: tempFile('rules: [{ when: { groups: auditors }, roles: [reader], parties: all }]'),
});
front.target = ledger.url;
const cast = await story();
await ledger.load(cast);
afterEach(() => provider.reset());

const CHECKED = 'Proofs are checked in this browser';
const buttonIn = (page) => page.getByRole('button', { name: 'single sign-on' });

async function leaveForProvider(hash = '', key = '') {
  const page = await open(`${front.url}/${hash}`);
  await page.context().clearCookies();
  await page.getByLabel('Verifier key').fill(key);
  await tabTo(buttonIn(page));
  await page.keyboard.press('Enter');
  await page.getByLabel('Name').waitFor();
  return page;
}
async function signOn(name, ...rest) {
  const page = await leaveForProvider(...rest);
  await page.getByLabel('Name').fill(name);
  await page.keyboard.press('Enter');
  return page;
}
const stored = (page) => page.evaluate(() => JSON.stringify([{ ...sessionStorage }, { ...localStorage }]));
/** Makes the tab's token due for a refresh, and loads the console again. */
async function expire(page) {
  await page.evaluate(
    (name) =>
      sessionStorage.setItem(
        name,
        sessionStorage.getItem(name).replace(/"(refreshAt|expiresAt)":\d+/g, '"$1":0'),
      ),
    `${front.url}/`,
  );
  provider.requests.length = 0;
  await page.reload();
}
const asked = (path) => provider.requests.filter((each) => each === path).length;

test('behind a path prefix, the code flow with PKCE ends at the page that was asked for, and is refreshed', async () => {
  const hash = hashOf('decision', { id: cast.decision.id });
  const page = await signOn('ada', hash, ledger.verifierKey);
  const text = await textOf(page, CHECKED);
  expect(text).toContain('the key that you gave');
  expect(text).toContain(cast.decision.intent.statement);
  expect(page.url()).toBe(`${front.url}/${hash}`);
  const { searchParams } = new URL(requests.find((request) => request.url().includes('/auth?')).url());
  expect(searchParams.get('code_challenge_method')).toBe('S256');

  await expire(page);
  expect(await textOf(page, CHECKED)).toContain(cast.decision.intent.statement);
  await page.reload();
  await textOf(page, CHECKED);
  expect(asked('/token')).toBe(1);

  await page.getByRole('button', { name: 'Sign out' }).click();
  await buttonIn(page).waitFor();
  expect(await stored(page)).not.toContain('Token');
  await eventually(() => expect(asked('/token/revocation')).toBe(1));
  await expectUsable(page, 'single-sign-on');
});

test('the policy gains only the right to connect to the provider', async () => {
  expect((await ledger.http('/')).headers.get('content-security-policy')).toBe(
    `default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self' ${provider.url}; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
  );
});

test('an answer with another state, or to a sign-in that the tab did not begin, is not exchanged', async () => {
  const page = await leaveForProvider();
  const forged = `${front.url}/?${new URLSearchParams({ code: 'theirs', state: 'theirs', iss: provider.url })}`;
  await page.goto(forged);
  await textOf(page, 'unexpected "state"');
  await page.goto(forged);
  await textOf(page, 'did not begin that sign-in');
  expect([page.url(), asked('/token')]).toEqual([`${front.url}/`, 0]);
});

loadTest("no role, and the provider's refusal, are shown as text", async () => {
  await textOf(await signOn('guest'), 'no rule of the mapping matches');
  await textOf(await signOn('<img src=x onerror=alert(1)>'), 'access_denied: <img src=x onerror=alert(1)>');
});

loadTest('a sign-in that cannot be renewed leads back to the sign-in page', async () => {
  provider.givesRefreshTokens = false;
  const page = await signOn('ada');
  await textOf(page, CHECKED);
  await expire(page);
  await textOf(page, 'sign-in has ended');
  await buttonIn(page).click();
  await textOf(page, CHECKED);
});

loadTest('while the provider is down, the console says so and takes a static token', async () => {
  provider.isDown = true;
  const page = await open(`${front.url}/`);
  await buttonIn(page).click();
  await textOf(page, 'identity provider does not answer');
  await textOf(await signIn(front), CHECKED);
});
