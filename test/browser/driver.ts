import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { ADMIN } from '../support/ledger.js';
import { atEnd, cli, tempDir, tempFile } from '../support/processes.js';

const executablePath =
  process.env.TEST_CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((dir) => join(dir, 'chromium'))
    .find((file) => existsSync(file));
if (!executablePath) throw new Error('put chromium on the path, or name it in TEST_CHROMIUM');
/** A name for loopback that the browser does not count as secure. */
export const INSECURE_HOST = 'insecure.test';
export const browser = await chromium.launch({
  executablePath,
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--no-proxy-server',
    `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1`,
  ],
});
atEnd(() => browser.close());

const DESKTOP = { width: 1280, height: 860 };
export const PHONE = { width: 390, height: 844 };
const context = await browser.newContext({ viewport: DESKTOP });
context.setDefaultTimeout(60_000);

/** What the pages of the current test have asked for. */
export const requests = [];
/** What a page did that it never should: load from elsewhere, break its policy, throw, or open a dialog. */
export const trouble = [];
afterEach(async () => {
  for (const page of context.pages())
    await page.unrouteAll({ behavior: 'ignoreErrors' }).then(() => page.close());
  requests.length = 0;
  expect(trouble.splice(0)).toEqual([]);
});

export async function open(url) {
  const page = await context.newPage();
  page.on('request', (request) => {
    requests.push(request);
    if (!/^(http:\/\/127\.0\.0\.1:|file:|blob:)/.test(request.url())) trouble.push(request.url());
  });
  page.on(
    'console',
    (message) => /Content.Security.Policy/i.test(message.text()) && trouble.push(message.text()),
  );
  page.on('pageerror', (error) => trouble.push(error.message)).on('dialog', () => trouble.push('a dialog'));
  await page.goto(url);
  return page;
}

export const hashOf = (page, params) => `#/${page}?${new URLSearchParams(params)}`;

/** Presses Tab until an element has the focus, which fails if the keyboard cannot reach it. */
export async function tabTo(locator) {
  await locator.waitFor();
  for (let i = 0; i < 100; i++) {
    if (await locator.evaluate((element) => element.matches(':focus'))) return;
    await locator.page().keyboard.press('Tab');
  }
  throw new Error(`the keyboard does not reach ${locator}`);
}

/** By keyboard alone. */
export async function signIn(server, hash = '', token = ADMIN, key = '') {
  const page = await open(`${server.url}/${hash}`);
  await tabTo(page.getByLabel('Token'));
  await page.keyboard.insertText(token);
  await page.keyboard.press('Tab');
  await page.keyboard.insertText(key);
  await page.keyboard.press('Enter');
  return page;
}

/** The page's text, once it shows what is expected and has loaded everything. */
export async function textOf(page, expected) {
  await page.getByText(expected).first().waitFor();
  await page.waitForFunction(() => !document.querySelector('[aria-busy]'));
  return page.locator('main').innerText();
}

/** Goes to another page of the console. */
export async function visit(page, hash, expected) {
  const shown = await page.locator('h1').elementHandle();
  await page.evaluate((next) => (location.hash = next), hash);
  await shown.waitForElementState('hidden');
  return textOf(page, expected);
}

/** Each badge in a part of the page, as its tone and its words. */
export const badgesIn = (locator) =>
  locator
    .locator('.badge')
    .evaluateAll((badges) => badges.map((badge) => `${badge.classList[1]}: ${badge.textContent.slice(2)}`));

export async function downloadOf(page, button) {
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: button }).press('Enter'),
  ]);
  return readFileSync(await download.path(), 'utf8');
}

/** Drops files, given by name, on a verifier, and submits its form. */
export async function verifyIn(page, files, key) {
  const encoded = Object.entries(files).map(([name, content]) => [
    name,
    Buffer.from(content).toString('base64'),
  ]);
  const dataTransfer = await page.evaluateHandle((each) => {
    const transfer = new DataTransfer();
    for (const [name, base64] of each)
      transfer.items.add(new File([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))], name));
    return transfer;
  }, encoded);
  await page.locator('.drop').dispatchEvent('drop', { dataTransfer });
  await page.getByLabel('Verifier key').fill(key);
  await page.keyboard.press('Enter');
  return page;
}

/** Opens what `verify --html` writes, which must exit with `code`. */
export async function htmlReport(content, key, code, ...options) {
  const file = join(tempDir(), 'report.html');
  const run = await cli([
    'verify',
    tempFile(content, 'bundle.ndjson'),
    '--key',
    key,
    '--html',
    file,
    ...options,
  ]);
  expect(run.code).toBe(code);
  return open(pathToFileURL(file).href);
}

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** Checks a page as it stands, wide and light and then narrow and dark. With TEST_SCREENSHOTS it saves a picture of each. */
export async function expectUsable(page, name) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(AXE);
  for (const [size, viewport, colorScheme] of [
    ['desktop', DESKTOP, 'light'],
    ['phone', PHONE, 'dark'],
  ]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    if (process.env.TEST_SCREENSHOTS)
      await page.screenshot({
        path: join(process.env.TEST_SCREENSHOTS, `${name}-${size}.png`),
        fullPage: true,
      });
    expect([name, size, await page.evaluate(faultsOfPage)]).toEqual([name, size, []]);
  }
  await page.setViewportSize(DESKTOP);
  await page.emulateMedia({ colorScheme: 'light' });
}

/** Runs in the browser. */
async function faultsOfPage() {
  const { violations } = await window.axe.run({ resultTypes: ['violations'] });
  const all = (selector) => [...document.querySelectorAll(selector)];
  const boxOf = (element) => element.getBoundingClientRect();
  return [
    ...violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    ...all('html, .table, .findings')
      .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
      .map(({ tagName, className }) => `too wide: ${tagName} ${className}`),
    ...all('.chart text').flatMap((label) =>
      boxOf(label).height < 11 ? ["a chart's label is too small"] : [],
    ),
    ...all('.node dd').flatMap((value) => {
      const { width, height } = boxOf(value);
      return width < 150 && height > 30 ? [`squeezed: ${value.textContent}`] : [];
    }),
  ];
}
