import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Agent, isOutage, loadKey, OutcomeUnknown, shapes } from '#agent';
import { readConfirmation } from '#approvals';
import { LedgerClient } from '#client';
import { expressHandler, Receiver } from '#receiver';
import { ReceiverStore } from '#receiver-store';
import { sampleProposal, startService } from '../../support/approvals.js';
import { AUDIENCE, decide, mandate as signMandate, party, receipt, usd } from '../../support/cast.js';
import { lyingRelay } from '../../support/lying-relay.js';
import { atEnd, launch, ROOT, tempDir, tempFile } from '../../support/processes.js';

let service, ledger, alice, buyer, agent, approvalsRelay, shop, shopRelay, granted;
const booked = [];

const keyJson = ({ key, privateKey }) =>
  JSON.stringify({ ...key, privateKeyJwk: privateKey.export({ format: 'jwk' }) });
const kitOf = ({ token, id, ...signer }, more) =>
  new Agent({
    key: { ...signer, controller: id },
    token,
    verifierKey: ledger.verifierKey,
    ledgerUrl: ledger.url,
    approvalsUrl: approvalsRelay.url,
    ...more,
  });

async function openReceiver(signer) {
  await ledger.register([signer]);
  const store = await ReceiverStore.open(join(tempDir(), 'receiver.db'));
  const receiver = new Receiver({
    ledger: new LedgerClient({
      ...ledger,
      token: await ledger.token(['reader', 'status', 'writer'], [signer.id, AUDIENCE]),
    }),
    audience: AUDIENCE,
    key: { ...signer.key, sign: signer.sign },
    store,
    authenticate: ({ headers }) => headers.get('x-api-key'),
  });
  const book = receiver.protect(({ envelope }) => ({ booking: booked.push(envelope.id) }));
  const server = createServer(
    expressHandler((request) => (request.method === 'GET' ? receiver.discovery : book)(request)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(async () => (server.close().closeAllConnections(), await receiver.close(), store.close()));
  return { signer, url: `http://127.0.0.1:${server.address().port}` };
}

const approve = async ({ id }) => alice.inbox.approve(id, await alice.shown(id));
const request = (onPending, more, options) =>
  agent.requestAuthority(sampleProposal(alice, more), { onPending, ...options });
const order = (value = '100.00') => ({
  target: `${AUDIENCE}/orders`,
  parameters: { amount: usd(value), quantity: 1 },
});
const via = (base = shopRelay.url, id = buyer.id) => ({
  url: `${base}/orders`,
  headers: { 'x-api-key': id },
});
const failureOf = (promise) =>
  promise.then(
    (value) => ({ succeeded: value }),
    (error) => error,
  );

beforeAll(async () => {
  service = await startService({ sentPerMinute: 1000 });
  ({ ledger } = service);
  [alice, buyer] = await Promise.all([
    service.person(),
    service.agent('buyer', ['agent', 'status', 'writer']),
  ]);
  shop = await openReceiver(party('air', { audiences: [AUDIENCE] }));
  [approvalsRelay, shopRelay] = await Promise.all([lyingRelay(service.url), lyingRelay(shop.url)]);
  agent = kitOf(buyer);
  const { mandate } = sampleProposal(alice);
  granted = await request(approve, { mandate: { ...mandate, maxDelegationDepth: 1 } });
});

beforeEach(() => [approvalsRelay, shopRelay].forEach((relay) => relay.reset()));

test('the example asks, delegates, books and reads the Receipt', async () => {
  const person = party('alice', {}, 'did:web:example.com:alice');
  await ledger.register([person]);
  const [cwd, booker] = [tempDir(), await service.agent('booker', ['status'])];
  writeFileSync(join(cwd, 'planner.key.json'), keyJson(buyer));
  writeFileSync(join(cwd, 'booker.key.json'), keyJson(booker));
  const env = {
    LEDGER_URL: ledger.url,
    LEDGER_APPROVALS_URL: service.url,
    LEDGER_VERIFIER_KEY: ledger.verifierKey,
    PLANNER_TOKEN: buyer.token,
    BOOKER_TOKEN: booker.token,
    AIRLINE_URL: shop.url,
    AIRLINE_API_KEY: booker.id,
  };
  const example = launch(process.execPath, [join(ROOT, 'examples/travel-agent/agent.js')], { cwd, env });
  const [, id] = await example.printed(/#\/requests\/(\S+)\n/);
  const inbox = service.inboxOf(person);
  const shown = readConfirmation((await inbox.item(id)).message);
  expect(shown.terms.constraints).toMatchObject({ maxAmount: { currency: 'USD' } });
  await inbox.approve(id, shown);
  expect(await example.done).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/\nALLOW WITHIN_SCOPE\n$/),
  });
});

describe('asking for authority', () => {
  test('what the person changed is worked out from what they signed, whatever the service says', async () => {
    approvalsRelay.alter = (answer) => ({ ...answer, changes: [] });
    const outcome = await request(async ({ id }) => {
      await alice.inbox.change(id, await alice.shown(id), { constraints: { maxAmount: usd('25000.00') } });
      await approve({ id });
    });
    expect(outcome.changes).toEqual([
      { path: '/constraints/maxAmount', from: usd('30000.00'), to: usd('25000.00') },
    ]);
    expect(granted).toMatchObject({ state: 'APPROVED', changes: [] });
  });

  test.each([
    ['REJECTED', ({ id }) => alice.inbox.answer(id, { text: 'Only ten.' }), {}, { correction: 'Only ten.' }],
    ['CANCELLED', ({ id }) => agent.cancel(id), {}, {}],
    ['EXPIRED', undefined, { expiresInSeconds: 1 }, {}],
  ])('%s has no Mandate, and nothing can be done with it', async (state, onPending, more, rest) => {
    const outcome = await request(onPending, more);
    expect(outcome).toEqual({ state, id: expect.any(String), ...rest });
    await expect(agent.act(outcome.mandate, order(), via())).rejects.toThrow('only if its state is APPROVED');
  });

  test('an abort leaves the proposal open, and another process can collect it, until it is revoked', async () => {
    const [stop, reason] = [new AbortController(), new Error('enough')];
    let id;
    approvalsRelay.intercept = ({ url }) => url.includes('wait=') && (stop.abort(reason), true);
    await expect(request((pending) => ({ id } = pending), {}, { signal: stop.signal })).rejects.toBe(reason);
    approvalsRelay.reset();
    const { state, decision } = await kitOf(buyer).waitForAuthority(id, { onPending: approve });
    expect(state).toBe('APPROVED');
    await alice.inbox.revoke(decision.id, 'No longer.');
    expect(await agent.waitForAuthority(id)).toEqual({ state: 'REVOKED', id });
  });

  test('waiting outlasts a restart of the service', async () => {
    const first = await startService({ ledger });
    let pending, second;
    const relay = await lyingRelay(first.url);
    const kit = kitOf(buyer, { approvalsUrl: relay.url });
    const onPending = (each) => ((pending = each), first.close());
    let failures = 0;
    relay.intercept = async ({ url }) => {
      // The transport itself tries four times.
      if (!url.includes('wait=') || ++failures !== 6) return;
      second = await first.another();
      relay.target = second.url;
      const inbox = second.inboxOf(alice);
      await inbox.approve(pending.id, readConfirmation((await inbox.item(pending.id)).message));
    };
    expect(await kit.requestAuthority(sampleProposal(alice), { onPending })).toMatchObject({
      state: 'APPROVED',
    });
  });

  test.each([
    ['no records', ({ decision, mandate, ...rest }) => rest, 'no Decision'],
    [
      'a longer Mandate',
      (real) => ({ ...real, mandate: { ...real.mandate, notAfter: '2099-01-01T00:00:00.000Z' } }),
      'did not sign',
    ],
    [
      "another agent's",
      async (real) => ({
        ...real,
        mandate: await signMandate(real.decision, alice, party('other'), {
          permissions: real.mandate.permissions,
        }),
      }),
      "another agent's",
    ],
    [
      'a Mandate that the agent issued',
      async (real) => ({ ...real, mandate: await signMandate(real.decision, buyer, buyer) }),
      'not the root',
    ],
    [
      'one that is not logged',
      async (real) => ({
        ...real,
        mandate: await signMandate(real.decision, alice, buyer, { permissions: real.mandate.permissions }),
      }),
      'not in the ledger',
    ],
  ])('an approval with %s is refused', async (_, alter, why) => {
    approvalsRelay.alter = alter;
    await expect(agent.waitForAuthority(granted.id)).rejects.toMatchObject({
      code: 'UNEXPECTED_ANSWER',
      message: expect.stringContaining(why),
    });
  });

  test('a real approval of something else is refused', async () => {
    const decision = await decide(alice);
    const mandate = await signMandate(decision, alice, buyer);
    await ledger.load({ chain: [decision, mandate] });
    approvalsRelay.alter = (real) => ({ ...real, state: 'APPROVED', decision, mandate });
    await expect(request()).rejects.toThrow('another intent');
  });

  test('nobody is asked if the agent could not check the answer', async () => {
    const token = await ledger.token(['agent'], [buyer.id]);
    await expect(kitOf({ ...buyer, token }).requestAuthority(sampleProposal(alice))).rejects.toThrow(
      'role status',
    );
    await expect(
      kitOf({ ...party('other'), token: buyer.token }).requestAuthority(sampleProposal(alice)),
    ).rejects.toThrow('one party');
    expect(approvalsRelay.requests).toEqual([]);
  });

  test('nothing is sent if the agent could not check the Receipt', async () => {
    const token = await ledger.token(['agent'], [buyer.id]);
    const mandate = await signMandate(await decide(alice), alice, buyer);
    await expect(kitOf({ ...buyer, token }).act(mandate, order(), via())).rejects.toMatchObject({
      code: 'FORBIDDEN',
    });
  });
});

describe('asking a question', () => {
  const trip = shapes.composite({
    seat: shapes.discrete(['aisle', 'window']),
    bags: shapes.continuous({ min: 0, max: 3 }),
  });
  const ask = (answer, more) =>
    agent.ask(alice.id, trip, {
      rationale: 'To book.',
      onPending: ({ id }) => (answer ? alice.inbox.answer(id, answer) : agent.cancel(id)),
      ...more,
    });

  test.each([
    [
      {
        value: [
          ['seat', 'aisle'],
          ['bags', 2],
        ],
      },
      { state: 'ANSWERED', value: { seat: 'aisle', bags: 2 } },
    ],
    [{ text: 'By train.' }, { state: 'REJECTED', text: 'By train.' }],
    [{ unrenderable: true }, { state: 'UNRENDERABLE' }],
    [undefined, { state: 'CANCELLED' }],
  ])('%j gives %j, now and later', async (answer, expected) => {
    const idempotencyKey = crypto.randomUUID();
    const outcome = await ask(answer, { idempotencyKey });
    expect(outcome).toEqual({ ...expected, id: expect.any(String) });
    expect(await agent.waitForAnswer(outcome.id, trip)).toEqual(outcome);
    expect(await ask(answer, { idempotencyKey })).toEqual(outcome);
  });

  test('a value that does not fit the shape is refused', async () => {
    approvalsRelay.alter = (answer) => void (answer.response && (answer.response.result.value.bags = 9));
    await expect(ask({ value: { seat: 'aisle', bags: 2 } })).rejects.toMatchObject({
      name: 'Refusal',
      code: 'INVALID_ANSWER',
    });
  });
});

describe('acting', () => {
  test('a sub-agent acts within what was delegated, and no further', async () => {
    const sub = await service.agent('sub', ['status']);
    const narrow = (value) =>
      agent.delegate(granted.mandate, { subject: sub.id, constraints: { maxAmount: usd(value) } });
    await expect(narrow('30000.01')).rejects.toMatchObject({ code: 'CONSTRAINT_ESCALATION' });
    const child = await narrow('500.00');
    const act = (value) => kitOf(sub).act(child, order(value), via(shop.url, sub.id));
    expect(await act('500.00')).toMatchObject({ verdict: 'ALLOW', result: { booking: expect.any(Number) } });
    expect(await act('500.01')).toMatchObject({
      verdict: 'DENY',
      receipt: { reasonCodes: ['CONSTRAINT_VIOLATION:maxAmount'] },
    });
    await expect(agent.act(child, order(), via())).rejects.toMatchObject({ code: 'SIGNER_NOT_AUTHORIZED' });
  });

  test('a receiver whose key names no audience is known by its discovery document', async () => {
    const relay = await lyingRelay((await openReceiver(party('plain'))).url);
    expect(await agent.act(granted.mandate, order(), via(relay.url))).toMatchObject({ verdict: 'ALLOW' });
    relay.alter = (answer) => void (answer.audience &&= 'https://other.example');
    expect(await failureOf(agent.act(granted.mandate, order(), via(relay.url)))).toMatchObject({
      cause: { code: 'SIGNER_NOT_AUTHORIZED' },
    });
  });

  test('nothing is sent to a target outside the audience', async () => {
    const action = { ...order(), target: `${AUDIENCE}.evil.example/orders` };
    await expect(agent.act(granted.mandate, action, via())).rejects.toMatchObject({
      code: 'TARGET_OUTSIDE_AUDIENCE',
    });
    expect(shopRelay.requests).toEqual([]);
  });

  test('a failure that is sure to have had no effect is not an unknown outcome', async () => {
    const closed = createServer().listen(0, '127.0.0.1');
    await once(closed, 'listening');
    const { port } = closed.address();
    await once(closed.close(), 'close');
    const refused = await failureOf(agent.act(granted.mandate, order(), via(`http://127.0.0.1:${port}`)));
    expect([refused.code, isOutage(refused)]).toEqual(['RECEIVER_UNREACHABLE', true]);
    await expect(agent.act(granted.mandate, order(), via(shop.url, ''))).rejects.toMatchObject({
      code: 'AGENT_AUTHENTICATION_FAILED',
    });
  });

  const stranger = party('stranger', { audiences: ['https://other.example'] });
  const answering =
    (make) =>
    async ({ body }, response) =>
      response.end(JSON.stringify({ receipt: await make(JSON.parse(body)) }));
  test.each([
    ['a dropped connection', (_, response) => response.destroy(), 'cannot reach'],
    ['a redirect', (_, response) => response.writeHead(307, { location: '/elsewhere' }).end(), 'HTTP 307'],
    ["a proxy's error", (_, response) => response.writeHead(502).end('Bad Gateway'), 'HTTP 502'],
    ['an endless answer', (_, response) => response.write('x'.repeat(5e6)) || true, 'is over'],
    [
      'a Receipt for another envelope',
      answering((envelope) => receipt({ ...envelope, id: 'act_other' }, shop.signer)),
      'another envelope',
    ],
    [
      'an altered Receipt',
      answering(async (envelope) => ({ ...(await receipt(envelope, shop.signer)), verdict: 'DENY' })),
      'bad signature',
    ],
    [
      "another audience's Receipt",
      answering((envelope) => receipt(envelope, stranger)),
      'neither registered',
    ],
  ])('%s is an unknown outcome, and nothing more is sent', async (_, intercept, why) => {
    await ledger.register([stranger]);
    shopRelay.intercept = intercept;
    const error = await failureOf(agent.act(granted.mandate, order(), via()));
    expect(error).toBeInstanceOf(OutcomeUnknown);
    expect([error.message, isOutage(error)]).toEqual([expect.stringContaining(why), false]);
    expect(shopRelay.requests.map(({ body }) => JSON.parse(body))).toEqual([error.envelope]);
  });

  test.each([
    ['was lost on the way', false, { succeeded: { verdict: 'ALLOW' } }],
    ['was carried out', true, { code: 'OUTCOME_UNKNOWN' }],
  ])('an envelope that %s is carried out once, when it is sent again', async (_, arrives, second) => {
    shopRelay.intercept = async ({ forward }, response) => (arrives && (await forward()), response.destroy());
    const { envelope } = await failureOf(agent.act(granted.mandate, order(), via()));
    shopRelay.reset();
    expect(await failureOf(agent.resend(granted.mandate, envelope, via()))).toMatchObject(second);
    // A refusal of the second attempt says nothing about the first.
    await expect(agent.resend(granted.mandate, envelope, via(shop.url, alice.id))).rejects.toBeInstanceOf(
      OutcomeUnknown,
    );
    expect(booked.filter((id) => id === envelope.id)).toHaveLength(1);
  });
});

test('loadKey reads a key in one call, and names what is wrong with a file', async () => {
  expect(await loadKey(tempFile(keyJson(buyer)))).toMatchObject(buyer.key);
  const pem = tempFile(
    buyer.privateKey.export({ type: 'pkcs8', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'pw' }),
  );
  expect(
    await loadKey(pem, { passphrase: 'pw', controller: buyer.id, keyId: buyer.verificationMethod }),
  ).toMatchObject(buyer.key);
  await expect(loadKey(pem)).rejects.toMatchObject({ name: 'Refusal', code: 'PASSPHRASE_NEEDED' });
  await expect(loadKey(pem, { passphrase: 'pw' })).rejects.toThrow('give controller');
  await expect(loadKey(`${pem}.missing`)).rejects.toMatchObject({ code: 'CANNOT_READ' });
});
