import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { chromium } from 'playwright-core';
import { keyPair } from '#key-pair';
import { verifierKey } from '#tlog';
import { act, decide, HOUR, mandate, party, receipt, revoke, story, usd } from '../support/cast.js';
import { accept, ask, reject } from '../support/coop.js';
import { ADMIN, serve } from '../support/ledger.js';
import { atEnd, cli, tempDir, tempFile } from '../support/processes.js';
import { keys, line, records } from '../support/vectors.js';

const executablePath =
  process.env.TEST_CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((dir) => join(dir, 'chromium'))
    .find((file) => existsSync(file));
if (!executablePath) throw new Error('put chromium on the path, or name it in TEST_CHROMIUM');
const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
atEnd(() => browser.close());

const [ledger, empty] = await Promise.all([serve(), serve()]);
await ledger.load({ parties: keys, chain: records });

/** What a page did that it never should: load from elsewhere, break its policy, throw, or open a dialog. */
let trouble, requests;
beforeEach(() => ([trouble, requests] = [[], []]));
afterEach(() => expect(trouble).toEqual([]));

async function open(url) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
  page.setDefaultTimeout(90_000);
  page.on(
    'request',
    (request) =>
      requests.push(request) &&
      (/^(http:\/\/127\.0\.0\.1:|file:|blob:)/.test(request.url()) || trouble.push(request.url())),
  );
  page.on(
    'console',
    (message) => /Content.Security.Policy/i.test(message.text()) && trouble.push(message.text()),
  );
  page.on('pageerror', (error) => trouble.push(error.message)).on('dialog', () => trouble.push('a dialog'));
  await page.goto(url);
  return page;
}

/** By keyboard alone. */
async function signIn(server, hash = '', token = ADMIN, key = '') {
  const page = await open(`${server.url}/${hash}`);
  await page.getByLabel('Token').waitFor();
  for (let i = 0; i < 4; i++) await page.keyboard.press('Tab');
  await page.keyboard.type(token);
  await page.keyboard.press('Tab');
  await page.keyboard.insertText(key);
  await page.keyboard.press('Enter');
  return page;
}

async function textOf(page, expected, name) {
  await page.getByText(expected).first().waitFor();
  await page.waitForFunction("!document.querySelector('[aria-busy]')");
  if (name && process.env.TEST_SCREENSHOTS)
    await page.screenshot({
      path: join(process.env.TEST_SCREENSHOTS, `${name}.png`),
      fullPage: name !== 'large',
    });
  return page.locator('main').innerText();
}

async function verifyInPage(content, key = ledger.verifierKey) {
  const page = await open(`${ledger.url}/#/verify`);
  const dataTransfer = await page.evaluateHandle((base64) => {
    const transfer = new DataTransfer();
    transfer.items.add(
      new File([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))], 'bundle.ndjson'),
    );
    return transfer;
  }, Buffer.from(content).toString('base64'));
  await page.locator('.drop').dispatchEvent('drop', { dataTransfer });
  await page.getByLabel('Verifier key').fill(key);
  await page.keyboard.press('Enter');
  return page;
}

async function htmlReport(content, code) {
  const file = join(tempDir(), 'report.html');
  expect(
    (await cli(['verify', tempFile(content, 'bundle.ndjson'), '--key', ledger.verifierKey, '--html', file]))
      .code,
  ).toBe(code);
  return open(pathToFileURL(file).href);
}

test("a wrong token, or another ledger's key, is named and opens nothing", async () => {
  expect(await textOf(await signIn(ledger, '', 'wrong'), 'The token is not known', 'sign-in')).not.toContain(
    'Log size',
  );
  const otherKey = verifierKey(ledger.verifierKey.split('+')[0], keyPair().publicKey).text;
  expect(await textOf(await signIn(ledger, '', ADMIN, otherKey), 'not by a key that you gave')).not.toContain(
    'Log size',
  );
});

test('an empty ledger says so, and says whose key it checks against', async () => {
  const text = await textOf(await signIn(empty), 'No Receipts yet.', 'empty');
  expect(text).toContain(`${empty.verifierKey}, which this server named itself`);
});

test('the overview shows the log, the feed, verdicts and revocations', async () => {
  const page = await signIn(ledger, '', ADMIN, ledger.verifierKey);
  const text = await textOf(page, 'Recent revocations', 'overview');
  expect(text).toMatch(
    /Log size\s+58[^]*4 items[^]*ALLOW 6\s+REVIEW 2\s+DENY 7[^]*Fare agent retired[^]*the key that you gave/,
  );
  expect(await page.locator('.chart rect.DENY').count()).toBeGreaterThan(0);
});

test('search keeps its state in the URL, pages, and exports what it selects', async () => {
  const page = await signIn(ledger, '#/search');
  await textOf(page, 'Older');
  await page.getByRole('link', { name: 'Older' }).press('Enter');
  expect(await textOf(page, 'Newest')).toContain(line(1).id);

  await page.getByRole('textbox', { name: 'Party' }).fill(line(7).verifier);
  await page.getByLabel('Verdict').selectOption('ALLOW');
  await page.getByLabel('Which time').selectOption('claimed');
  await page.getByLabel('From').fill('2026-09-12T18:55');
  await page.getByRole('textbox', { name: 'Party' }).press('Enter');
  await page.reload();
  await textOf(page, line(10).id, 'search');
  expect(await page.locator('tbody a').allInnerTexts()).toEqual([line(19).id, line(10).id]);
  expect([await page.getByLabel('Verdict').inputValue(), page.url().includes(ADMIN)]).toEqual([
    'ALLOW',
    false,
  ]);

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name: 'Export' }).press('Enter'),
  ]);
  expect(await ledger.verify(readFileSync(await download.path(), 'utf8'))).toMatchObject({
    authentic: true,
    summary: { selected: 2 },
  });

  await page.getByRole('link', { name: line(10).id }).press('Enter');
  expect(await textOf(page, 'Fare agent retired', 'decision')).toContain(line(1).intent.statement);
  expect(await page.locator('.node .badge:first-child').allInnerTexts()).toEqual([
    '✓ not revoked',
    '✓ not revoked',
    '✕ revoked',
    '✕ revoked',
    '✕ revoked',
  ]);
});

test('a record that the server alters is refused in the browser', async () => {
  const page = await signIn(ledger);
  await page.route('**/v1/records?*', async (route) =>
    route.fulfill({ body: (await (await route.fetch()).text()).replaceAll('"DENY"', '"ALLOW"') }),
  );
  await textOf(page, 'Log size');
  await page.getByRole('link', { name: 'Search' }).click();
  expect(await textOf(page, 'BODY_MISMATCH')).not.toContain('verified');
});

test('a dropped bundle is verified with no token and no upload, and a tampered one is refused', async () => {
  const bundle = await ledger.bundle({ decision: line(1).id });
  expect(
    await textOf(await verifyInPage(gzipSync(bundle)), 'Authentic, with no violation', 'verify'),
  ).toContain('3 of 3 ALLOWs fully replayed');
  const tampered = bundle.replace('"DENY"', '"ALLOW"');
  for (const page of [await verifyInPage(tampered), await htmlReport(tampered, 1)]) {
    const text = await textOf(page, 'Not authentic', 'tampered');
    expect([text.includes('BODY_MISMATCH'), text.includes(line(1).intent.statement)]).toEqual([true, false]);
  }
  expect(
    requests.map((request) => new URL(request.url()).pathname).filter((path) => path.startsWith('/v1')),
  ).toEqual([]);
  expect(requests.filter((request) => request.method() !== 'GET')).toEqual([]);
});

test('markup stays text in every page and in the report, beside Co-Op exchanges and violations', async () => {
  const markup = (where) => `<img src=x onerror=alert(1)></style><script>alert("${where}")</script>`;
  const said = [ask('budget'), accept('budget', 600), ask('seat'), reject('seat', markup('correction'))];
  const results = await ledger.client.recordLines(
    said.map((entry) => JSON.stringify(entry)),
    { session: 'trip' },
  );
  const evidence = [1, 3].map((i) => ({
    digest: results[i].digest,
    disclosure: 'DIGEST_ONLY',
    mediaType: 'application/json',
  }));
  const cast = await story({
    id: markup('id'),
    evidence,
    intent: { type: 'flight.book', statement: markup('statement') },
  });
  const envelope = await act(cast.child, cast.sub, { amount: usd('900') });
  await ledger.load(
    cast,
    envelope,
    await receipt(envelope, cast.airline),
    await revoke(cast.child, cast.alice, { reason: markup('reason') }),
  );

  const page = await signIn(ledger, `#/decision?${new URLSearchParams({ id: cast.decision.id })}`);
  const text = await textOf(page, 'What the person was asked', 'markup');
  expect(text).toMatch(/why budget[^]*accepted 600[^]*why seat[^]*rejected/);
  expect(text).toContain(markup('correction'));
  await page.getByText('would also cut off 1 Mandate').press('Enter');
  expect(await page.locator('details[open]').innerText()).toContain(cast.agent.id);

  const bundle = await ledger.bundle({ decision: cast.decision.id });
  for (const each of [page, await verifyInPage(bundle), await htmlReport(bundle, 3)]) {
    const shown = await textOf(each, 'Timeline', each === page ? undefined : 'report');
    for (const where of ['id', 'statement', 'reason']) expect(shown).toContain(markup(where));
    expect(await each.locator('main img, main script').count()).toBe(0);
    if (each !== page) expect(shown).toMatch(/with 1 violation[^]*Scope[^]*ALLOW_OUT_OF_SCOPE[^]*Delegation/);
  }
  expect((await ledger.http('/')).headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
});

test('a Decision with 500 Mandates and 10,000 Receipts is drawn whole, and paged', async () => {
  const [alice, agent, airline] = [party('alice'), party('agent'), party('air')];
  const decision = await decide(alice);
  const mandates = [await mandate(decision, alice, agent)];
  while (mandates.length < 500)
    mandates.push(await mandate(mandates[Math.floor((mandates.length - 1) / 8)], agent, agent));
  const envelopes = await Promise.all(mandates.map((each) => act(each, agent)));
  const verdictOf = (i) => (i % 7 === 0 ? 'DENY' : i % 11 === 0 ? 'REVIEW' : 'ALLOW');
  const receipts = await Promise.all(
    Array.from({ length: 10_000 }, (_, i) =>
      receipt(
        envelopes[i % 500],
        airline,
        { verdict: verdictOf(i) },
        new Date(Date.now() - 20 * HOUR * (1 - i / 10_000) ** 2),
      ),
    ),
  );
  await empty.load({
    parties: [alice, agent, airline],
    chain: [decision, ...mandates, ...envelopes, await revoke(mandates[1], alice)],
  });
  for (let i = 0; i < receipts.length; i += 2000) await empty.load({ chain: receipts.slice(i, i + 2000) });

  const page = await signIn(empty);
  expect(await textOf(page, 'The newest 10,000 Receipts', 'busy')).toContain('DENY 1,429');
  await page.goto(`${empty.url}/#/decision?id=${decision.id}`);
  expect(await textOf(page, receipts.at(-1).id, 'large')).toContain('would also cut off 427 Mandates');
  expect([
    await page.locator('.node').count(),
    await page.locator('.node .badge.bad').count(),
    await page.locator('tbody tr').count(),
  ]).toEqual([501, 73, 51]);
  await page.getByRole('link', { name: 'Older Receipts' }).press('Enter');
  expect(await textOf(page, receipts.at(-51).id)).not.toContain(receipts.at(-1).id);
}, 240_000);
