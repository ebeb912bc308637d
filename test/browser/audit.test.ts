import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { digestOf } from '#hacp';
import { decide, mandate, party, usd } from '../support/cast.js';
import { approve, confirm, decisionFrom, logExchange, termsFor } from '../support/confirmations.js';
import { accept, ask, reject } from '../support/coop.js';
import { serve } from '../support/ledger.js';
import { tempFile } from '../support/processes.js';
import { spentBudget } from '../support/spent-budget.js';
import { acme } from './acme.js';
import {
  badgesIn,
  downloadOf,
  expectUsable,
  hashOf,
  htmlReport,
  open,
  requests,
  signIn,
  tabTo,
  textOf,
  trouble,
  verifyIn,
  visit,
} from './driver.js';

const ledger = await serve();
let cast;
beforeAll(async () => (cast = await acme(ledger)));

const sectionOf = (page, title) => page.locator(`section:has(> h2:has-text("${title}"))`);
const nodeOf = (page, { id }) => page.locator('.node', { hasText: id });
const unavailable = (route) =>
  route.fulfill({
    status: 503,
    json: { title: 'Unavailable', status: 503, code: 'FINDINGS_BEHIND', detail: 'judging lags the log' },
  });

test("a person's page finds the violation, adds up the spending, and leads by keyboard to the evidence and the agent", async () => {
  const { alice, buyer, shop } = cast;
  const page = await signIn(ledger, hashOf('person', { id: alice.id }));
  expect(await textOf(page, 'Who holds their authority now')).toMatch(
    /Authentic: 1 violation\s+13 of 13 actions judged[^]*USD 13,318.86\s+in 11 allowed actions[^]*In violation USD 4,800.00[^]*maxAmount limits each action, not the total/,
  );
  expect(await badgesIn(sectionOf(page, 'Who holds').locator('> .table').first())).toEqual([
    'good: in force',
    'unsure: revocation scheduled',
    'good: in force',
  ]);
  expect((await badgesIn(sectionOf(page, 'What was done'))).slice(0, 4)).toEqual([
    'bad: allow, in violation',
    'plain: deny',
    'plain: deny',
    'good: allow',
  ]);
  await expectUsable(page, 'person');

  await tabTo(page.getByRole('link', { name: 'See the evidence' }).first());
  await page.keyboard.press('Enter');
  const evidence = await textOf(page, 'What the agent signed');
  for (const words of ['order.place USD 4,800.00', shop.id, 'ALLOW_OUT_OF_SCOPE', 'Keep the lab stocked'])
    expect(evidence).toContain(words);
  await expectUsable(page, 'action');

  await tabTo(page.getByRole('link', { name: buyer.id }).first());
  await page.keyboard.press('Enter');
  expect(await textOf(page, 'What it did')).toMatch(/USD 12,888.29\s+in 9 allowed actions\s+EUR 120.30/);
  await expectUsable(page, 'agent');

  const earlier = await visit(page, hashOf('person', { id: alice.id, to: '2001-01-01' }), 'nothing to judge');
  expect([earlier.includes('no violation'), await page.locator('.verdict.good').count()]).toEqual([false, 0]);
});

test('each Mandate and revocation looks like what it is, in the console and in the report', async () => {
  const page = await signIn(ledger, hashOf('decision', { id: cast.trip.id }));
  for (const each of [page, await htmlReport(await ledger.bundle(), ledger.verifierKey, 3)]) {
    const text = await textOf(each, 'Timeline');
    expect(text).toMatch(/USD 600.00\s+USD 342.17\s+2\s+USD 430.57\s+71% of the limit/);
    expect(text).toMatch(/flight.book USD 88.40[^]{0,50}agent\s+\S+:travel\s+receiver\s+did:web:air.example/);
    const states = {};
    for (const [name, record] of Object.entries(cast.mandates))
      states[name] = await badgesIn(nodeOf(each, record));
    expect(states).toMatchObject({
      travel: ['good: in force'],
      stranger: ['bad: invalid delegation'],
      future: ['unsure: not yet valid'],
      stolen: ["bad: holder's key compromised"],
      scheduled: ['unsure: revocation scheduled'],
      revoked: ['bad: revoked'],
      expired: ['plain: expired'],
    });
    expect(await nodeOf(each, cast.mandates.stranger).innerText()).toMatch(/issued by\s+\S+:mallory/);
    expect(await badgesIn(each.locator('tr', { hasText: 'aimed at' }))).toEqual([
      'plain: void revocation',
      'unsure: scheduled revocation',
      'bad: revocation',
    ]);
    expect(text).toContain('Revoking this would cut off nothing else');
    if (each !== page) await expectUsable(each, 'report');
  }
});

test('a report says which checks ran, and a filtered bundle or a limited token says that it is partial', async () => {
  const expected = tempFile(JSON.stringify(cast.actions.flight[1]));
  const bundle = await ledger.bundle({ receiver: cast.airline.id });
  const report = await htmlReport(bundle, ledger.verifierKey, 0, '--strict', '--expect', expected);
  const printed = await textOf(report, 'Timeline');
  expect(printed).toMatch(
    /Checked at\s+\d{4}-[^]*Checks that ran\s+strict; reconciled with 1 expected Receipt/,
  );
  expect(printed).toContain(ledger.verifierKey);
  const filtered = await htmlReport(await ledger.bundle({ decision: cast.trip.id }), ledger.verifierKey, 0);
  expect(await badgesIn(nodeOf(filtered, cast.mandates.stolen))).toEqual(['plain: in force, keys unknown']);

  const page = await signIn(ledger, '', await ledger.token(['reader'], [cast.travel.id]));
  expect(await textOf(page, 'No revocation that this token may read')).toContain('Every view is partial');
  for (const text of [printed, await visit(page, hashOf('decision', { id: cast.trip.id }), 'Timeline')]) {
    expect(text).toContain('This view is partial');
    expect(text).not.toContain('nothing else');
  }
  expect(await page.locator('.verdict.good').count()).toBe(0);
});

test("search finds an agent's DENYs, names a bad filter or an unknown identity, and follows a Receipt that names no Mandate", async () => {
  const page = await signIn(ledger, hashOf('search', { party: cast.travel.id, verdict: 'DENY' }));
  await page.getByRole('link', { name: 'as an agent' }).press('Enter');
  expect(await textOf(page, 'USD 700.00')).toContain(cast.actions.unnamed[1].id);
  await expectUsable(page, 'search');
  await page.getByRole('link', { name: 'flight.book' }).press('Enter');
  expect(await textOf(page, 'This Receipt names no Mandate')).toContain(cast.trip.intent.statement);

  const terms = { verdict: 'DENY', mandateRef: cast.mandates.buyer.id };
  const [envelope, misnamed] = await cast.order(cast.mandates.revoked, cast.intern, usd('1'), 1, terms);
  await ledger.load({}, misnamed);
  await visit(page, hashOf('search', { id: misnamed.id }), misnamed.id);
  await ledger.load({}, envelope);
  await page.getByRole('link', { name: 'Unknown action' }).press('Enter');
  await textOf(page, 'RECEIPT_MISMATCH');
  expect(await page.locator('blockquote').allInnerTexts()).toEqual([cast.trip.intent.statement]);

  for (const [hash, words] of [
    ['#/search?principle=alice', '"principle" is not a filter'],
    ['#/findings?from=2026-02-30', 'The filter "from" needs a date'],
    ['#/search?agent=a&agent=b', 'The filter "agent" is given more than once'],
    ['#/search?actionDigest=abc', 'The filter actionDigest: expected sha256'],
    ['#/search?principal=alice', 'No record that this token may read names alice as a principal'],
    ['#/findings?receiver=shop', 'No record that this token may read names shop as a receiver'],
    ['#/agent?id=buyer', 'No record that this token may read names buyer as an agent'],
  ]) {
    await visit(page, hash, words);
    expect(await page.locator('main :is(table, .findings, .good)').count()).toBe(0);
  }
});

test('an export is of what the form shows, and is saved only if it is whole and answers that', async () => {
  const page = await signIn(ledger, '#/search');
  await page.getByLabel('Principal').fill(cast.bob.id);
  const bundle = await downloadOf(page, 'Export');
  expect((await ledger.verify(bundle)).summary).toMatchObject({
    query: { principal: cast.bob.id },
    selected: 4,
  });
  await textOf(page, 'It selects 4 records');

  const downloads = [];
  page.on('download', (download) => downloads.push(download));
  const withoutLastLine = bundle.slice(0, bundle.trimEnd().lastIndexOf('\n') + 1);
  for (const [answer, words] of [
    [(route) => route.fulfill({ body: withoutLastLine }), /Nothing was saved.*cannot be checked/],
    [(route) => route.abort(), /Nothing was saved.*LEDGER_UNREACHABLE/],
    [async (route) => route.fulfill({ body: await ledger.bundle({ kind: 'key' }) }), 'another selection'],
  ]) {
    await page.route('**/v1/bundles?*', answer);
    await page.getByRole('button', { name: 'Export' }).press('Enter');
    await textOf(page, words);
  }
  expect(downloads).toEqual([]);
});

test('the offline page gives a verdict for each file by name, and can connect to nothing', async () => {
  const file = resolve('dist/verifier/hacp-verify.html');
  expect(readFileSync(file, 'utf8')).not.toContain(process.cwd());
  const bundle = await ledger.bundle({ principal: cast.alice.id, verdict: 'ALLOW' });
  const files = {
    'bob.ndjson': await ledger.bundle({ principal: cast.bob.id }),
    'alice.ndjson': bundle,
    'tampered.ndjson': bundle.replace('"4800"', '"1800"'),
    'empty.ndjson': await ledger.bundle({ party: cast.bob.id }),
  };
  const page = await verifyIn(await open(pathToFileURL(file).href), files, ledger.verifierKey);
  expect(await textOf(page, 'tampered.ndjson')).toMatch(
    /Allowed beyond what the Mandate permits\s+ALLOW_OUT_OF_SCOPE\s+order.place USD 4,800.00/,
  );
  expect(await badgesIn(page.locator('table').first())).toEqual([
    'good: Authentic: no violation',
    'bad: Authentic: 1 violation',
    'bad: Not authentic',
    'unsure: Authentic: nothing to judge',
  ]);
  expect(await page.locator('article', { hasText: 'tampered.ndjson' }).innerText()).toContain(
    ledger.verifierKey,
  );

  await page.getByLabel('Strict').check();
  await verifyIn(
    page,
    { 'empty.ndjson': files['empty.ndjson'], 'cut.ndjson': bundle.slice(0, 900) },
    ledger.verifierKey,
  );
  expect(await textOf(page, 'cut.ndjson')).toMatch(/nothing to judge, which fails --strict[^]*Not checked/);
  await expectUsable(page, 'verifier');

  expect(requests.filter((request) => !/^(file|blob):/.test(request.url()))).toEqual([]);
  const connect = (url) =>
    fetch(url, { mode: 'no-cors' }).then(
      () => 'connected',
      () => 'refused',
    );
  expect(await page.evaluate(connect, `${ledger.url}/healthz`)).toBe('refused');
  expect(trouble.splice(0).join()).toContain("default-src 'none'");
});

test('findings come and go live, and an outage shows', async () => {
  const { buyer, bob, books, order } = cast;
  const page = await signIn(ledger, hashOf('findings', { agent: buyer.id }));
  expect(await textOf(page, '1 open violation')).toContain('order.place USD 4,800.00');
  const late = await mandate(books, bob, buyer, {
    permissions: ['order.place'],
    audience: ['https://shop.example'],
  });
  await ledger.load({}, ...(await order(late, buyer, { currency: 'EUR', value: '777' }, 0)));
  await textOf(page, 'EVIDENCE_MISSING');
  await ledger.load({}, late);
  await page.getByText('EVIDENCE_MISSING').waitFor({ state: 'detached' });
  expect(await textOf(page, '2 open violations')).toMatch(/EUR 777.00[^]*USD 4,800.00/);
  await expectUsable(page, 'findings');

  await page.route('**/v1/findings/stream?*', (route) => route.abort());
  await page.getByRole('button', { name: 'Filter' }).press('Enter');
  expect(await textOf(page, 'Not live')).not.toContain('2 open violations');
  await page.unrouteAll();
  await textOf(page, '2 open violations');

  await page.route('**/v1/findings?*', unavailable);
  expect(await visit(page, '#/findings', 'FINDINGS_BEHIND')).not.toContain('no open');
  await visit(
    page,
    hashOf('search', { principal: bob.id, verdict: 'ALLOW' }),
    'The findings could not be read',
  );
  expect(await badgesIn(page.locator('tbody'))).toEqual(Array(2).fill('plain: allow, not judged'));
});

test('a Decision shows the answer that it cites and what is erased, and a tree of nine levels fits a phone', async () => {
  const record = (session, ...said) =>
    ledger.client.recordLines(
      said.map((each) => JSON.stringify(each)),
      { session },
    );
  const twice = await record('fare', ask('fare'), accept('fare', 900), reject('fare', 'do not book'));
  const erased = await record('seat', ask('seat'), accept('seat', 12));
  await ledger.client.eraseSession('seat');
  const evidence = [twice[2], erased[1]].map(({ digest }) => ({
    digest,
    disclosure: 'DIGEST_ONLY',
    mediaType: 'application/json',
  }));
  const chain = [await decide(cast.bob, { evidence })];
  while (chain.length < 10)
    chain.push(await mandate(chain.at(-1), chain.length === 1 ? cast.bob : cast.planner, cast.planner));
  await ledger.load({ chain });

  const page = await signIn(ledger, hashOf('decision', { id: chain[0].id }));
  expect(await textOf(page, 'Cited answer')).toMatch(
    new RegExp(
      `Cited answer\\s+✕ rejected do not book\\s+First answer\\s+! accepted 900[^]*SECOND_RESOLUTION[^]*missing Co-Op entry ${erased[1].index}, which is erased`,
    ),
  );
  await textOf(page, 'EVIDENCE_WAS_REJECTION');
  await expectUsable(page, 'decision');

  const reader = await signIn(
    ledger,
    hashOf('decision', { id: chain[0].id }),
    await ledger.token(['reader']),
  );
  await textOf(reader, 'What the Decision cites');
  expect(await badgesIn(sectionOf(reader, 'cites'))).toEqual(['unsure: missing', 'unsure: missing']);
});

test('a Decision shows the confirmation that it is tied to', async () => {
  const terms = termsFor(cast.bob, cast.planner);
  const cited = await logExchange(ledger.client, 'terms', [confirm('r', terms), approve('r')]);
  const decision = await decisionFrom(
    terms,
    cast.bob,
    cited.map(({ digest }) => digest),
  );
  await ledger.load({}, decision);
  const page = await signIn(ledger, hashOf('decision', { id: decision.id }));
  expect(await textOf(page, 'is tied to')).toContain(
    `the confirmation in Co-Op entry ${cited[0].index}, approved in entry ${cited[1].index}`,
  );
  expect(await badgesIn(sectionOf(page, 'cites'))).toEqual(['good: confirmed', 'good: accepted']);
  await expectUsable(page, 'confirmed');
});

test('the overview keeps a compromise among retirements, expires, and loads again when asked', async () => {
  const { id, token } = await ledger.client.createToken({ name: 'auditor', roles: ['reader'] });
  const page = await signIn(ledger, '#/', token);
  await textOf(page, 'key compromised');
  const retired = Array.from({ length: 15 }, () => party('old'));
  await ledger.register(retired);
  await Promise.all(
    retired.map(({ verificationMethod }) =>
      ledger.client.retireKey({ verificationMethod, reason: 'Rotated.' }),
    ),
  );
  const again = () => page.getByRole('link', { name: 'Overview' }).press('Enter');
  await page.clock.install();
  await again();
  await page.locator('.big', { hasText: String(await ledger.size()) }).waitFor();
  expect(await textOf(page, 'key compromised')).toContain('fresh until');
  await expectUsable(page, 'overview');

  await page.clock.fastForward('02:00');
  expect(await textOf(page, 'Load again')).not.toContain('fresh');
  await page.clock.setSystemTime(Date.now());
  const decision = await visit(page, hashOf('decision', { id: cast.trip.id }), 'Checked in this browser');
  expect(decision).not.toContain('out of date');
  await page.clock.fastForward('06:00');
  expect(await textOf(page, 'This may be out of date')).not.toContain('Checked in this browser, as of');
  await ledger.client.deleteToken(id);
  await again();
  expect(await textOf(page, 'The token is not known')).not.toContain('Log size');
});

test('totals show what is used and left, and an action its reservation, review and outcome', async () => {
  const carol = party('carol');
  await ledger.register([carol]);
  const { decision, east, actions } = await spentBudget(ledger, carol);
  const page = await signIn(ledger, hashOf('decision', { id: decision.id }));
  const report = await htmlReport(await ledger.bundle({ decision: decision.id }), ledger.verifierKey, 0);
  for (const each of [page, report]) {
    const text = await textOf(each, 'Totals, for all actions together');
    expect(text).toMatch(/USD 17,800.00\s+in 5 allowed actions\s+1 failed and cost nothing; 1 cost less/);
    // The ledger's own count leaves out the USD 300 that was not reserved.
    expect(text).toMatch(
      /Amount\s+USD 30,000.00\s+USD 17,800.00\s+USD 300.00 of it not reserved\s+USD 12,200.00/,
    );
    expect(text).toMatch(/USD 20,000.00\s+USD 4,500.00\s+USD 12,200.00\s+under a total further up/);
    expect(text).toMatch(/USD 14,000.00[^]{0,250}review\s+refused by \S+carol/);
    expect(text).toMatch(/USD 1,000.00[^]{0,300}outcome\s+unknown[^]*outcome\s+succeeded, for USD 4,500.00/);
    expect(text).not.toContain('at least');
    await expectUsable(each, each === page ? 'totals' : 'totals-report');
  }

  await visit(
    page,
    hashOf('action', { digest: digestOf(actions.approved) }),
    'Reservation, review and outcome',
  );
  const history = sectionOf(page, 'Reservation, review');
  expect(await badgesIn(history)).toEqual(
    ['outcome: succeeded', 'reservation', 'review: approved', 'review: refused'].map(
      (label) => `plain: ${label}`,
    ),
  );
  expect(await history.locator('tr', { hasText: 'does not count' }).allInnerTexts()).toEqual([
    expect.stringContaining('stranger'),
  ]);
  await expectUsable(page, 'reviewed-action');

  await visit(page, hashOf('search', { principal: carol.id }), 'Newest first');
  await page.getByLabel('Kind').selectOption('outcome');
  await page.getByRole('button', { name: 'Search' }).press('Enter');
  await page.getByText('review: approved').first().waitFor({ state: 'detached' });
  expect(await textOf(page, 'reported by')).toMatch(
    /outcome: failed\s+flight.book USD 1,000.00[^]{0,250}does not count/,
  );
  await page.getByRole('link', { name: 'flight.book' }).first().press('Enter');
  expect(await textOf(page, 'What the agent signed')).toMatch(/Amount\s+USD 1,000.00/);

  const own = await ledger.bundle({}, await ledger.token(['reader'], [east.id]));
  expect(await textOf(await htmlReport(own, ledger.verifierKey, 0), 'Totals')).toMatch(
    /at least USD 4,500.00\s+at most USD[^]*leaves out actions that may count/,
  );
});
