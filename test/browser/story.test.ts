import { once } from 'node:events';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Agent } from 'hacp-ledger/agent';
import { expressHandler, Receiver } from 'hacp-ledger/receiver';
import { Webhook } from 'standardwebhooks';
import { LedgerClient } from '#client';
import { keyPair } from '#key-pair';
import { ReceiverStore } from '#receiver-store';
import { startService } from '../support/approvals.js';
import { fromNow, HOUR, party, receipt, usd } from '../support/cast.js';
import { openEndpoint } from '../support/endpoint.js';
import { newPlace, serve } from '../support/ledger.js';
import { atEnd, BIN, cli, eventually, launch, ROOT, tempDir, tempFile } from '../support/processes.js';
import { tracesIn } from '../support/stored-bytes.js';
import { inviteFor, newDevice } from './inbox-driver.js';

const [NORTH, SOUTH, PYTHON, CARELESS] = ['north', 'south', 'shop', 'careless'].map(
  (name) => `https://${name}.example`,
);
const ALICE = 'did:web:acme.example:users:alice';
const EXAMPLE = join(ROOT, 'examples/python-shop');
const headers = { authorization: 'Bearer a-key-for-this-story' };

const ledger = await serve({ ...(await newPlace()), LEDGER_WEBHOOK_ALLOW: '127.0.0.1' });
const { url, verifierKey } = ledger;
const service = await startService({ ledger });

async function newAgent(name) {
  const agent = await service.agent(name, ['agent', 'status', 'writer']);
  const key = { ...agent, controller: agent.id };
  return new Agent({ key, token: agent.token, verifierKey, ledgerUrl: url, approvalsUrl: service.url });
}

/** A supplier that is written with the receiver kit. */
async function kitSupplier(audience, customer) {
  const seller = party('seller', { audiences: [audience] });
  await ledger.register([seller]);
  const token = await ledger.token(['reader', 'status', 'writer'], [seller.id]);
  const store = await ReceiverStore.open(join(tempDir(), 'receiver.db'));
  const receiver = new Receiver({
    ...{ audience, store, key: { ...seller, ...seller.key } },
    ledger: new LedgerClient({ url, verifierKey, token }),
    authenticate: () => customer.id,
  });
  const orders = [];
  const server = createServer(
    expressHandler(receiver.protect(({ envelope }) => ({ order: orders.push(envelope.action.parameters) }))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(async () => {
    server.close().closeAllConnections();
    await receiver.close();
    await store.close();
  });
  return { audience, url: `http://127.0.0.1:${server.address().port}`, orders: async () => orders };
}

/** The example's shop and config, unchanged, each in a process of its own. */
async function pythonSupplier(customer) {
  const folder = tempDir();
  copyFileSync(join(EXAMPLE, 'gateway.yaml'), join(folder, 'gateway.yaml'));
  const shop = launch(process.env.TEST_PYTHON ?? 'python3', [join(EXAMPLE, 'shop.py'), '0']);
  const seller = party('shop', { audiences: [PYTHON] });
  await ledger.register([seller]);
  const privateKeyJwk = seller.privateKey.export({ format: 'jwk' });
  writeFileSync(join(folder, 'shop.key.json'), JSON.stringify({ ...seller.key, privateKeyJwk }));
  const token = await ledger.token(['reader', 'status', 'writer', 'feed'], [seller.id]);
  const [, SHOP_URL] = await shop.printed(/listening on (\S+)\n/);
  const gateway = launch(
    process.execPath,
    [
      BIN,
      'gateway',
      '--config',
      'gateway.yaml',
      '--url',
      url,
      '--token',
      token,
      '--key',
      verifierKey,
      '--port',
      '0',
    ],
    { cwd: folder, env: { SHOP_URL, BUYER_ID: customer.id, BUYER_KEY: headers.authorization.split(' ')[1] } },
  );
  const [, address] = await gateway.printed(/listening on (\S+)\n/);
  return {
    audience: PYTHON,
    url: address,
    folder,
    orders: async () => (await fetch(`${SHOP_URL}/orders`)).json(),
  };
}

const orderOf = (audience, count, total, path = '/orders') => ({
  target: audience + path,
  parameters: { count, total, quantity: count, amount: usd(total) },
});

test("Alice's agents order laptops within her limit, an auditor hands finance a spreadsheet, and years later it is erased", async () => {
  const [agent, ...subAgents] = await Promise.all(['buyer', 'north', 'south', 'west'].map(newAgent));
  const [phone, ...suppliers] = await Promise.all([
    newDevice(),
    kitSupplier(NORTH, subAgents[0]),
    kitSupplier(SOUTH, subAgents[1]),
    pythonSupplier(subAgents[2]),
  ]);
  const { page, tap, field, sees } = phone;
  const onCall = await openEndpoint();
  const { secret } = await ledger.client.webhooks.create({ url: onCall.url, events: ['violation'] });

  // Her agent proposes. She sees what it guessed, lowers a limit and signs, on her phone.
  const proposal = await agent.approvals.propose({
    principal: { id: ALICE, type: 'HUMAN' },
    communication: 'order 20 laptops, under 30,000',
    rationale: 'No supplier has all 20 in stock.',
    intent: { type: 'order.place', statement: 'Order 20 laptops' },
    mandate: {
      audience: [NORTH, SOUTH, PYTHON, CARELESS],
      notAfter: fromNow(48 * HOUR),
      maxDelegationDepth: 1,
    },
  });
  await phone.setUp(await inviteFor(service, { id: ALICE }));
  await sees('Review and sign');
  expect(await page.locator('[data-path="/constraints/maxTotalAmount"]').innerText()).toMatch(
    /all actions together[^]*Guessed[^]*30,000/,
  );
  await phone.isUsable('story-proposal');
  await tap('Change limits');
  await field('Most for all actions together').fill('25000');
  await tap('Review the new terms');
  await sees('Set by you');
  await field('Yes, that is what I want').check();
  await tap('Approve and sign');
  await sees('Approved and signed');
  const { decision, mandate } = await agent.waitForAuthority(proposal.id);

  // The ledger's key changes in the middle of it all. Nobody restarts, and everyone keeps the old key as their pin.
  const operator = (...args) => cli(args, { env: ledger.env });
  const newKey = tempFile(keyPair().privateKey.export({ type: 'pkcs8', format: 'pem' }));
  expect((await operator('rotate-key', '--new-key', newKey)).code).toBe(0);

  // Each sub-agent is given the whole budget, and together they cannot pass it.
  const mandates = await Promise.all(subAgents.map(({ id }) => agent.delegate(mandate, { subject: id })));
  const answers = await Promise.all(
    suppliers.map(({ audience, url }, i) =>
      subAgents[i].act(mandates[i], orderOf(audience, 7, '9800.00'), { url: `${url}/orders`, headers }),
    ),
  );
  expect(answers.map(({ verdict }) => verdict).sort()).toEqual(['ALLOW', 'ALLOW', 'DENY']);
  expect(answers.find(({ verdict }) => verdict === 'DENY').receipt.reasonCodes).toContain('BUDGET_EXCEEDED');
  for (const [i, { orders }] of suppliers.entries())
    expect(await orders()).toHaveLength(Number(answers[i].verdict === 'ALLOW'));

  expect((await operator('rotate-key', '--finish')).code).toBe(0);

  // One order needs her judgment. She is asked, and it runs once.
  const [west, westMandate, python] = [subAgents[2], mandates[2], suppliers[2]];
  const sending = { url: `${python.url}/rush-orders`, headers };
  const rush = await west.act(westMandate, orderOf(PYTHON, 2, '3400.00', '/rush-orders'), {
    ...sending,
    review: {
      rationale: 'Two people start on Monday.',
      async onPending(request) {
        expect(await python.orders()).not.toContainEqual(expect.objectContaining({ path: '/rush-orders' }));
        await page.goto(request.url);
        await sees('Allow this one action?');
        expect(await phone.text()).toMatch(/rush-orders[^]*USD 3,400.00[^]*USD 5,400.00 left/);
        await phone.isUsable('story-review');
        await tap('Approve and sign');
      },
    },
  });
  expect(rush).toMatchObject({ verdict: 'ALLOW', outcome: 'SUCCEEDED', output: { count: 2 } });
  expect(rush.receipt.reasonCodes).toContain('HUMAN_APPROVED');
  expect(await west.resend(westMandate, rush.envelope, sending)).toMatchObject({
    receipt: rush.receipt,
    repeated: true,
  });
  expect((await python.orders()).filter(({ path }) => path === '/rush-orders')).toHaveLength(1);

  // The shop turns down a wrong price, and that costs her nothing.
  const wrong = await west.act(westMandate, orderOf(PYTHON, 1, '999.00'), {
    url: `${python.url}/orders`,
    headers,
  });
  expect(wrong).toMatchObject({ verdict: 'ALLOW', outcome: 'FAILED' });
  const file = join(tempDir(), 'quarter.ndjson');
  const audit = async (command, ...flags) => {
    rmSync(file, { force: true });
    expect((await ledger.cli(['export', '--principal', ALICE, '--disclose', '--out', file])).code).toBe(0);
    return ledger.cli([command, file, '--key', verifierKey, ...flags]);
  };
  await eventually(async () =>
    expect((await ledger.client.search({ kind: 'outcome' })).items).toHaveLength(4),
  );
  await eventually(async () =>
    expect((await ledger.client.search({ kind: 'receipt' })).items).toHaveLength(6),
  );
  expect((await ledger.client.usage(decision.id)).used).toEqual({
    amount: usd('23000.00'),
    quantity: 16,
    uses: 3,
  });
  const clean = await audit('verify', '--strict', '--json');
  expect([clean.code, JSON.parse(clean.stdout).findings, onCall.requests]).toEqual([0, [], []]);
  await page.getByRole('link', { name: 'My agents' }).click();
  await sees('USD 23,000.00 of USD 25,000.00 used');
  await phone.isUsable('story-agents');

  // A careless supplier allows what it should not, and the on-call engineer hears of it.
  const careless = party('careless', { audiences: [CARELESS] });
  await ledger.register([careless]);
  const envelope = await subAgents[0].sign(mandates[0], orderOf(CARELESS, 7, '9800.00'));
  const allowed = await receipt(envelope, careless);
  await ledger.client.recordLines([envelope, allowed].map((record) => JSON.stringify(record)));
  await eventually(() => expect(onCall.requests).not.toEqual([]));
  const [{ body, headers: signed }] = onCall.requests;
  expect(new Webhook(secret).verify(body, signed).data).toMatchObject({
    code: 'ALLOW_OVER_BUDGET',
    recordId: allowed.id,
  });

  // The auditor checks everything done in her name, and the spreadsheet adds up to what the suppliers took.
  const { code, stdout } = await audit('actions', '--csv');
  const [names, ...lines] = stdout
    .trim()
    .split('\r\n')
    .map((line) => line.replaceAll('"', '').split(','));
  const rows = lines.map((cells) => Object.fromEntries(names.map((name, i) => [name, cells[i]])));
  expect(code).toBe(3);
  expect(
    rows.map(({ verdict, charged, outcome }) => [verdict, Number(charged), outcome].join()).sort(),
  ).toEqual([
    'ALLOW,0,FAILED',
    'ALLOW,3400,SUCCEEDED',
    'ALLOW,9800,',
    'ALLOW,9800,SUCCEEDED',
    'ALLOW,9800,SUCCEEDED',
    'DENY,0,',
    'REVIEW,0,',
  ]);
  expect(rows.filter(({ findings }) => findings)).toMatchObject([
    { receiver: careless.id, principal: ALICE, findings: expect.stringContaining('ALLOW_OVER_BUDGET') },
  ]);

  // Years later the records are erased, from every store.
  const erase = ['erase', '--principal', ALICE, '--reason', 'The retention period has ended.', '--yes'];
  const env = { LEDGER_TOKEN: await ledger.token(['privacy']), LEDGER_VERIFIER_KEY: verifierKey };
  expect((await ledger.cli(erase, { env })).stderr).toContain('CHAIN_LIVE');
  await tap('Revoke');
  await tap('Revoke now');
  await eventually(async () => expect(await ledger.statusOf(decision)).toBe('REVOKED'));
  const texts = ['20 laptops', 'Two people start', '25000', rush.receipt.id, rush.envelope.nonce];
  const folders = [ledger.env.LEDGER_DATA_DIR, service.options.data, python.folder];
  const traces = async () =>
    (await Promise.all(folders.map((folder) => tracesIn(folder, undefined, texts)))).map(
      ({ length }) => length > 0,
    );
  expect(await traces()).toEqual([true, true, true]);
  expect((await ledger.cli(erase, { env })).code).toBe(0);
  await eventually(async () => expect(await traces()).toEqual([false, false, false]));

  // Every proof still holds: the auditor's bundle verifies as it did, and today's log extends it.
  const wholeLog = join(tempDir(), 'whole-log.ndjson');
  expect((await ledger.cli(['export', '--out', wholeLog])).code).toBe(0);
  const verify = async (...args) =>
    JSON.parse((await cli(['verify', ...args, '--key', verifierKey, '--json'])).stdout);
  expect(await verify(file, '--against', wholeLog)).toMatchObject({
    authentic: true,
    findings: [{ code: 'ALLOW_OVER_BUDGET' }],
  });
  expect(await verify(wholeLog)).toMatchObject({
    authentic: true,
    passed: false,
    summary: { erased: { violations: 1 } },
  });
  for (const each of [decision, ...mandates]) expect(await ledger.statusOf(each)).toBe('REVOKED');
});
