import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { keyPair } from '#key-pair';
import { verifierKey } from '#tlog';
import { act, decide, HOUR, mandate, party, receipt, revoke, story, usd } from '../support/cast.js';
import { accept, ask, reject } from '../support/coop.js';
import { ADMIN, serve } from '../support/ledger.js';
import { keys, line, records } from '../support/vectors.js';
import { loadTest } from '../support/quick.js';
import {
  badgesIn,
  downloadOf,
  expectUsable,
  hashOf,
  htmlReport,
  open,
  requests,
  signIn,
  textOf,
  verifyIn,
  visit,
} from './driver.js';

const [ledger, empty] = await Promise.all([serve(), serve()]);
beforeAll(() => ledger.load({ parties: keys, chain: records }));

const verifyInPage = async (content) =>
  verifyIn(await open(`${ledger.url}/#/verify`), { 'bundle.ndjson': content }, ledger.verifierKey);

test("a wrong token, or another ledger's key, is named and opens nothing", async () => {
  const page = await signIn(ledger, '', 'wrong');
  expect(await textOf(page, 'The token is not known')).not.toContain('Log size');
  await expectUsable(page, 'sign-in');
  const otherKey = verifierKey(ledger.verifierKey.split('+')[0], keyPair().publicKey).text;
  expect(await textOf(await signIn(ledger, '', ADMIN, otherKey), 'not by a key that you gave')).not.toContain(
    'Log size',
  );
});

test('an empty ledger says so, and says whose key it checks against', async () => {
  const text = await textOf(await signIn(empty), 'No Receipt that this token may read.');
  expect(text).toContain(`${empty.verifierKey}, which this server named itself`);
  expect(text).toMatch(/Open violations\s+Nothing to judge/);
});

test('the overview shows the log, the feed, verdicts and revocations', async () => {
  const page = await signIn(ledger, '', ADMIN, ledger.verifierKey);
  const text = await textOf(page, 'Recent revocations');
  expect(text).toMatch(
    /Log size\s+58[^]*4 items[^]*ALLOW 6\s+REVIEW 2\s+DENY 7[^]*Fare agent retired[^]*the key that you gave/,
  );
  expect(await page.locator('.chart rect.stripes').count()).toBeGreaterThan(0);
});

test('search keeps its state in the URL, pages, and exports what it selects', async () => {
  const page = await signIn(ledger, '#/search');
  await textOf(page, 'Older');
  await page.getByRole('link', { name: 'Older' }).press('Enter');
  expect(await textOf(page, 'Newest')).toContain(line(1).id);

  await page.getByText('More filters').press('Enter');
  await page.getByRole('textbox', { name: 'Party' }).fill(line(7).verifier);
  await page.getByLabel('Verdict').selectOption('ALLOW');
  await page.getByLabel('Which time').selectOption('claimed');
  await page.getByLabel('From').fill('2026-09-12T18:55');
  await page.getByRole('textbox', { name: 'Party' }).press('Enter');
  await textOf(page, 'as an agent');
  await page.reload();
  await textOf(page, line(10).id);
  expect(await page.locator('tbody code').allInnerTexts()).toEqual([line(19).id, line(10).id]);
  expect([await page.getByLabel('Verdict').inputValue(), page.url().includes(ADMIN)]).toEqual([
    'ALLOW',
    false,
  ]);

  expect(await ledger.verify(await downloadOf(page, 'Export'))).toMatchObject({
    authentic: true,
    summary: { selected: 2 },
  });

  await page
    .locator('tr', { hasText: line(10).id })
    .getByRole('link')
    .first()
    .press('Enter');
  await page.getByRole('link', { name: line(1).id }).press('Enter');
  await textOf(page, 'Go to the timeline');
  expect(await textOf(page, 'Fare agent retired')).toContain(line(1).intent.statement);
  expect((await badgesIn(page.locator('.node'))).filter((badge) => badge === 'bad: revoked')).toHaveLength(3);
});

test('a record that the server alters is refused in the browser', async () => {
  const page = await signIn(ledger);
  await page.route('**/v1/records?*', async (route) =>
    route.fulfill({ body: (await (await route.fetch()).text()).replaceAll('"DENY"', '"ALLOW"') }),
  );
  await textOf(page, 'Log size');
  await page.getByRole('link', { name: 'Search' }).click();
  expect(await textOf(page, 'BODY_MISMATCH')).not.toContain('proved to be in the log');
});

test('a dropped bundle is verified with no token and no upload, and a tampered one is refused', async () => {
  const bundle = await ledger.bundle({ decision: line(1).id });
  expect(await textOf(await verifyInPage(gzipSync(bundle)), 'Authentic: no violation')).toMatch(
    /(\d+) of \1 actions judged/,
  );
  const tampered = bundle.replace('"DENY"', '"ALLOW"');
  for (const page of [await verifyInPage(tampered), await htmlReport(tampered, ledger.verifierKey, 1)]) {
    const text = await textOf(page, 'Not authentic');
    expect(text).toMatch(/Checked at\s+\d{4}-\d\d-\d\d/);
    expect([text.includes('BODY_MISMATCH'), text.includes(line(1).intent.statement)]).toEqual([true, false]);
  }
  expect(
    requests.map((request) => new URL(request.url()).pathname).filter((path) => path.startsWith('/v1')),
  ).toEqual([]);
  expect(requests.filter((request) => request.method() !== 'GET')).toEqual([]);
});

test('the Verify page links to the offline verifier and its hashes', async () => {
  const page = await open(`${ledger.url}/#/verify`);
  await page.getByRole('link', { name: 'their hashes' }).waitFor();
  const paths = await page.locator('main a').evaluateAll((links) => links.map(({ pathname }) => pathname));
  const [html, script, sums] = await Promise.all(paths.map((path) => ledger.http(path, { token: null })));
  for (const { bytes } of [html, script]) expect(sums.text).toContain(hash('sha256', bytes));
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
  const text = await textOf(page, 'What the Decision cites');
  expect(text).toMatch(/why budget[^]*accepted 600[^]*why seat[^]*rejected/);
  expect(text).toContain(markup('correction'));
  await page.getByText('would also cut off 1 Mandate').press('Enter');
  expect(await page.locator('details[open]').innerText()).toContain(cast.agent.id);

  const bundle = await ledger.bundle({ decision: cast.decision.id });
  for (const each of [page, await verifyInPage(bundle), await htmlReport(bundle, ledger.verifierKey, 3)]) {
    const shown = await textOf(each, 'Timeline');
    for (const where of ['id', 'statement', 'reason']) expect(shown).toContain(markup(where));
    expect(await each.locator('main img, main script').count()).toBe(0);
    if (each !== page)
      expect(shown).toMatch(/Authentic: 1 violation[^]*Scope[^]*ALLOW_OUT_OF_SCOPE[^]*Delegation/);
  }
  expect((await ledger.http('/')).headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self';/,
  );
});

loadTest('a Decision with 500 Mandates and 4,000 Receipts is drawn whole, and paged', async () => {
  const [alice, agent, airline] = [party('alice'), party('agent'), party('air')];
  const decision = await decide(alice);
  const mandates = [await mandate(decision, alice, agent)];
  while (mandates.length < 500)
    mandates.push(await mandate(mandates[Math.floor((mandates.length - 1) / 8)], agent, agent));
  const envelopes = await Promise.all(mandates.map((each) => act(each, agent)));
  const verdictOf = (i) => (i % 7 === 0 ? 'DENY' : i % 11 === 0 ? 'REVIEW' : 'ALLOW');
  const receipts = await Promise.all(
    Array.from({ length: 4000 }, (_, i) =>
      receipt(
        envelopes[i % 500],
        airline,
        { verdict: verdictOf(i) },
        new Date(Date.now() - 20 * HOUR * (1 - i / 4000) ** 2),
      ),
    ),
  );
  await empty.load({
    parties: [alice, agent, airline],
    chain: [decision, ...mandates, ...envelopes, await revoke(mandates[1], alice)],
  });
  for (let i = 0; i < receipts.length; i += 2000) await empty.load({ chain: receipts.slice(i, i + 2000) });

  const page = await signIn(empty);
  expect(await textOf(page, 'The newest 4,000 Receipts')).toContain('DENY 572');
  const text = await visit(page, hashOf('decision', { id: decision.id }), receipts.at(-1).id);
  expect(text).toMatch(/would also cut off 427 Mandates[^]*Not checked: this is a large selection/);
  expect(text).not.toContain('Spending');
  const badges = await badgesIn(page.locator('.node'));
  expect([badges.length, badges.filter((badge) => badge === 'bad: revoked').length]).toEqual([501, 73]);
  await page.getByRole('button', { name: 'Older Receipts' }).press('Enter');
  await textOf(page, receipts.at(-26).id);
  expect(await page.locator('#timeline tbody tr').count()).toBe(50);

  await visit(page, hashOf('search', { id: receipts[2].id }), receipts[2].id);
  await page.getByRole('link', { name: 'flight.book' }).press('Enter');
  await textOf(page, 'What the agent signed');
  expect(await page.locator('tbody tr').first().innerText()).toContain(receipts[2].id);
});
