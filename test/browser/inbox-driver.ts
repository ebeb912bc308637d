import { party } from '../support/cast.js';
import { IS_QUICK } from '../support/quick.js';
import { browser, expectUsable, PHONE, trouble } from './driver.js';

/** A browser profile of its own, with one tab. `authenticator` adds a virtual one, with those options. */
export async function newDevice({ authenticator, script, ...options } = {}) {
  const context = await browser.newContext({
    viewport: PHONE,
    hasTouch: true,
    timezoneId: 'Europe/Berlin',
    ignoreHTTPSErrors: true,
    ...options,
  });
  context.setDefaultTimeout(60_000);
  if (script) await context.addInitScript(script);
  const page = await context.newPage();
  const isOurs = (url) => !/sandbox\.html|^about:|^$/.test(url);
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted/i.test(message.text()) && isOurs(message.location().url))
      trouble.push(message.text());
  });
  page.on('pageerror', (error) => /main\.js/.test(error.stack) && trouble.push(error.message));
  page.on('dialog', (dialog) => dialog.dismiss().then(() => trouble.push('a dialog')));
  const devtools = await context.newCDPSession(page);
  await devtools.send('WebAuthn.enable');
  const { authenticatorId } = authenticator
    ? await devtools.send('WebAuthn.addVirtualAuthenticator', {
        options: {
          protocol: 'ctap2',
          ctap2Version: 'ctap2_1',
          transport: 'internal',
          hasResidentKey: true,
          hasUserVerification: true,
          isUserVerified: true,
          ...authenticator,
        },
      })
    : {};

  const button = (name) => page.getByRole('button', { name, exact: true });
  return {
    page,
    context,
    button,
    tap: (name) =>
      button(name)
        .or(page.getByRole('link', { name, exact: true }))
        .click(),
    field: (label) => page.getByLabel(label, { exact: true }),
    sees: (text) =>
      page
        .getByText(text)
        .first()
        .waitFor()
        .catch(async (cause) => {
          throw new Error(`the page does not show ${text}, but:\n${await page.locator('body').innerText()}`, {
            cause,
          });
        }),
    text: () => page.locator('main').innerText(),
    webAuthn: (method, params) => devtools.send(`WebAuthn.${method}`, { authenticatorId, ...params }),

    /** Checks the page with axe. With TEST_SCREENSHOTS it saves pictures of it. */
    async isUsable(name) {
      // axe is slow, so a quick run checks only the two pages that hold most of the controls.
      if (IS_QUICK && name !== 'proposal' && name !== 'question') return;
      if (process.env.TEST_SCREENSHOTS) {
        const height = await page.evaluate(() => document.documentElement.scrollHeight);
        await page.setViewportSize({ ...PHONE, height });
        await page.screenshot({ path: `${process.env.TEST_SCREENSHOTS}/inbox-${name}.png` });
      }
      await expectUsable(page, `inbox-${name}`);
      await page.setViewportSize(PHONE);
    },

    /** Opens an invite, and makes a key. */
    async setUp(url, name) {
      await page.goto(url);
      if (name) await page.getByLabel('Name of this device').fill(name);
      await button('Set up this device').click();
    },
  };
}

export const newPerson = (name = 'alice') => ({ id: party(name).id });

export const inviteFor = async (service, { id }) =>
  (await service.http('/v1/invites', { json: { person: id } })).json.url;
