import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApprovalsClient } from '#agent';
import { digestOf } from '#hacp';
import { signTerms } from '../../libs/inbox/src/sign-terms.js';
import {
  codeOf,
  coopSessionOf,
  loggedOutcomes,
  metricBecomes,
  sampleMessage,
  sampleProposal,
  signedCall,
  startService,
} from '../support/approvals.js';
import { faultyLedger } from '../support/faulty-ledger.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { query } from '../support/postgres.js';
import { BIN, eventually, launch, tempFile } from '../support/processes.js';

const IS_POSTGRES = globalThis.BACKEND === 'postgres';
const DOWN = { status: 503, code: 'STORE_UNAVAILABLE' };
const LIMITS = {
  openPerPerson: 4,
  sentPerMinute: 12,
  openPerAgent: 6,
  sentPerAgentMinute: 20,
  maxWaiting: 10,
};

// On SQLite there is one replica, which then stands for both.
let ledger, proxy, service, replica, agent, alice, extract;
beforeAll(async () => {
  ledger = await start(await newPlace());
  proxy = await faultyLedger(ledger);
  service = await startService({
    ledger,
    url: proxy.url,
    extractor: { extract: (input) => extract(input) },
    ...LIMITS,
  });
  replica = IS_POSTGRES ? await service.another() : service;
});
beforeEach(async () => {
  proxy.fault = () => undefined;
  [agent, alice] = await Promise.all([service.agent(), service.person()]);
});

const on = (i) => (i % 2 === 0 ? service : replica);
const ask = (refId, more = {}, at = service) =>
  at.clientOf(agent).ask({ person: alice.id, session: 'chat', message: sampleMessage(refId), ...more });
const failing = (pattern, problem = DOWN) =>
  (proxy.fault = ({ method, path }) => (pattern.test(`${method} ${path}`) ? problem : undefined));
const mend = () => (proxy.fault = () => undefined);
const erase = async (request) => ledger.client.eraseSession(await coopSessionOf(agent.approvals, request));
const tally = async (calls) => {
  const counts = {};
  for (const code of await Promise.all(calls.map(codeOf))) counts[code] = (counts[code] ?? 0) + 1;
  return counts;
};

/** Approves a new proposal, and gives the call that hands in its signatures. */
async function approved(more) {
  const proposal = await agent.approvals.propose(sampleProposal(alice, more));
  const shown = await alice.shown(proposal.id);
  const post = (route, json) =>
    signedCall(service, alice, `/v1/inbox/requests/${proposal.id}/${route}`, json);
  const { json: evidence } = await post('approval', { refId: shown.refId, termsDigest: shown.termsDigest });
  const records = await signTerms(shown, evidence, alice);
  return { ...proposal, shown, records, sign: () => post('signatures', records) };
}

/** Everything in the service's store, as text. */
async function stored() {
  const { data, store } = service.options;
  if (!store)
    return readdirSync(data)
      .map((name) => readFileSync(join(data, name), 'latin1'))
      .join();
  const { rows } = await query(store, "select tablename from pg_tables where schemaname = 'hacp_approvals'");
  return JSON.stringify(
    (
      await query(store, rows.map(({ tablename }) => `select * from hacp_approvals.${tablename}`).join(';'))
    ).map(({ rows }) => rows),
  );
}

describe('across replicas', () => {
  test('an answer counts once, and wakes whoever waits', async () => {
    const listing = replica.inboxOf(alice).list({ since: '0', wait: 25 });
    await metricBecomes(replica, 'waiting_calls{for="inbox"}', 1);
    const question = await ask('race');
    expect((await listing).items).toHaveLength(1);
    const waiting = replica.clientOf(agent).question(question.id, { wait: 25 });
    const answers = Array.from({ length: 6 }, (_, i) =>
      on(i)
        .inboxOf(alice)
        .answer(question.id, { text: `No. ${i}` }),
    );
    expect(await tally(answers)).toEqual({ 'no refusal': 1, ALREADY_ANSWERED: 5 });
    const winner = (await Promise.allSettled(answers)).findIndex(({ status }) => status === 'fulfilled');
    expect((await waiting).response.result.value).toBe(`No. ${winner}`);
    await loggedOutcomes(service, agent, question, ['REJECTED']);
  });

  test('of a signature, a rejection and a cancel, exactly one takes effect', async () => {
    for (let round = 0; round < 3; round++) {
      const proposal = await approved({ rationale: `Round ${round}` });
      const { id, records } = proposal;
      const rivals = [
        () => replica.inboxOf(alice).answer(id, { text: 'No.' }),
        () => replica.clientOf(agent).cancelProposal(id),
      ];
      const [signed, ...others] = await Promise.all([
        proposal.sign(),
        ...rivals.slice(0, round).map((act) => act().catch(() => undefined)),
      ]);
      const { state } = await agent.approvals.proposal(id);
      const isRecorded = (await codeOf(ledger.client.find(records.mandate.id))) !== 'NOT_FOUND';
      expect([signed.status === 200, isRecorded]).toEqual([state === 'APPROVED', state === 'APPROVED']);
      for (const other of others) expect(other?.state ?? state).toBe(state);
      await loggedOutcomes(
        service,
        agent,
        proposal,
        state === 'APPROVED' ? ['ACCEPTED'] : ['ACCEPTED', state],
      );
    }
  });

  test('the limits on open requests are exact', async () => {
    expect(await tally(Array.from({ length: 8 }, (_, i) => ask(`q${i}`, {}, on(i))))).toEqual({
      'no refusal': 4,
      TOO_MANY_OPEN: 4,
    });
    expect(await codeOf(agent.approvals.propose(sampleProposal(alice)))).toBe('TOO_MANY_OPEN');
    const toOthers = Array.from({ length: 6 }, (_, i) => ask('q', { person: `did:web:${i}.example` }, on(i)));
    expect(await tally(toOthers)).toEqual({ 'no refusal': 2, TOO_MANY_OPEN: 4 });
    await alice.inbox.answer((await alice.inbox.list()).items[0].id, { value: 'red' });
    expect((await ask('next')).state).toBe('PENDING');
  });

  test('the limits on sending are exact, and a repeat is not counted', async () => {
    const update = (person, i) => {
      const { id, ...message } = sampleMessage(
        'n',
        { type: 'SYMBOLIC', value: `${i}%` },
        { direction: 'OFFER' },
      );
      return ask('n', { person, message: { ...message, method: 'hcp/offer' } }, on(i));
    };
    const updates = (person, length) => tally(Array.from({ length }, (_, i) => update(person, i)));
    for (let i = 0; i < 3; i++) await ask('same');
    expect(await updates(alice.id, 14)).toEqual({ 'no refusal': 11, RATE_LIMITED: 3 });
    expect(await updates('did:web:other.example', 10)).toEqual({ 'no refusal': 8, RATE_LIMITED: 2 });
    expect((await ask('same')).state).toBe('PENDING');
  });
});

describe('the outbox', () => {
  test('sends the same bytes in order through an outage and lost answers', async () => {
    failing(/POST \/v1\/coop/);
    const first = await ask('earlier');
    await alice.inbox.answer(first.id, { value: 'red' });
    await ask('b', {}, replica);
    failing(/POST \/v1\/coop/, { ...DOWN, afterwards: true });
    const route = await eventually(() => proxy.calls.find(({ body }) => body.includes('"earlier"')).path);
    const sent = () => proxy.calls.filter(({ path }) => path === route).map(({ body }) => body);
    mend();
    await loggedOutcomes(service, agent, first, ['ACCEPTED', 'PENDING']);
    expect(sent().length).toBeGreaterThan(3);
    expect([...new Set(sent())].map((line) => JSON.parse(line).payload.id)).toEqual([
      'earlier',
      undefined,
      'b',
    ]);
  });

  test("gives an agent no session's name while the agent could still write to it first", async () => {
    failing(/POST \/v1\/coop/);
    const offer = sampleMessage('n', undefined, { direction: 'OFFER' });
    const notification = await ask('', { message: { ...offer, id: undefined, method: 'hcp/offer' } });
    const [question, proposal] = [await ask('q'), await agent.approvals.propose(sampleProposal(alice))];
    await alice.inbox.answer(notification.id, { text: 'Thanks.' });
    const answered = await agent.approvals.question(notification.id);
    for (const each of [notification, question, proposal, answered]) expect(each.coopSession).toBeUndefined();
    mend();
    await loggedOutcomes(service, agent, notification, ['PENDING', 'USER_INITIATED']);
  });

  test('keeps an entry that the ledger refuses, and goes on with the others', async () => {
    proxy.fault = ({ body }) =>
      body.includes('"unwelcome"') ? { status: 413, code: 'TOO_LARGE' } : undefined;
    await ask('unwelcome');
    const welcome = await ask('welcome');
    await loggedOutcomes(service, agent, welcome, ['PENDING']);
    await metricBecomes(service, 'outbox_refused_entries', 1);
    await erase(welcome);
    await metricBecomes(service, 'outbox_entries', 0);
  });
});

describe('signed records', () => {
  test('outlast an outage, and a cancel in the meantime does not hide them', async () => {
    const { id, records, sign } = await approved();
    proxy.fault = ({ body }) =>
      body.includes('"type":"mandate"') ? { ...DOWN, afterwards: true } : undefined;
    expect((await sign()).json).toMatchObject({ status: 503, detail: expect.stringContaining('stored') });
    expect((await agent.approvals.proposal(id)).state).toBe('PENDING');
    expect(await codeOf(agent.approvals.cancelProposal(id))).toBe('LEDGER_UNREACHABLE');
    expect(await codeOf(alice.inbox.answer(id, { text: 'No.' }))).toBe('ALREADY_ANSWERED');
    mend();
    expect(await replica.clientOf(agent).proposal(id, { wait: 25 })).toMatchObject({
      state: 'APPROVED',
      ...records,
    });
  });

  test('that the ledger refuses return the proposal to the person', async () => {
    const proposal = await approved();
    failing(/POST \/v1\/records/, { status: 409, code: 'ID_CONFLICT' });
    expect((await proposal.sign()).status).toBe(409);
    mend();
    const shown = await alice.shown(proposal.id);
    expect([shown.refId === proposal.shown.refId, shown.termsDigest]).toEqual([
      false,
      proposal.shown.termsDigest,
    ]);
    expect((await alice.inbox.approve(proposal.id, shown)).state).toBe('APPROVED');
    await loggedOutcomes(service, agent, proposal, ['ACCEPTED', 'ACCEPTED']);
  });
});

describe('an erasure', () => {
  test('removes the text and its digests, cancels what is pending, and lets the conversation start again', async () => {
    const session = 'private session';
    const message = (refId) => sampleMessage(refId, { type: 'SYMBOLIC', label: 'private label' });
    const body = { person: alice.id, session, message: message('private ref') };
    const answered = await agent.approvals.ask(body, { idempotencyKey: 'private key' });
    await agent.approvals.ask(body, { idempotencyKey: 'mcp:private' });
    await alice.inbox.answer(answered.id, { value: 'private answer' });
    const pending = await ask('', { session, message: message('open') });
    await loggedOutcomes(service, agent, pending, ['ACCEPTED', 'PENDING']);
    const conversation = digestOf([agent.id, alice.id, session]);
    const traces = [
      'private',
      digestOf(body),
      conversation,
      digestOf([conversation, 'private ref']),
      digestOf([agent.id, 'mcp:private']),
    ];
    const found = async () => {
      const text = await stored();
      return traces.filter((trace) => text.includes(trace));
    };
    expect(await found()).toEqual(traces);

    const waiting = replica.clientOf(agent).question(pending.id, { wait: 25 });
    await erase(pending);
    expect(await waiting).toMatchObject({ state: 'CANCELLED', erased: true });
    await eventually(async () => expect(await found()).toEqual([]));
    const { state, response } = await agent.approvals.question(answered.id);
    expect([state, response, (await alice.inbox.item(answered.id)).message]).toEqual([
      'ANSWERED',
      undefined,
      undefined,
    ]);
    expect((await alice.inbox.list()).items).toEqual([]);
    const retry = { idempotencyKey: 'private key' };
    expect(await agent.approvals.ask(body, retry)).toMatchObject({ id: answered.id, erased: true });
    expect(await codeOf(agent.approvals.propose(sampleProposal(alice), retry))).toBe('IDEMPOTENCY_CONFLICT');
    await loggedOutcomes(service, agent, await ask('later', { session }), ['PENDING']);
  });

  test("is learned from the ledger's refusal of an entry too", async () => {
    const question = await ask('q');
    await loggedOutcomes(service, agent, question, ['PENDING']);
    failing(/erasures/);
    await erase(question);
    await alice.inbox.answer(question.id, { text: 'Too late.' }).catch(() => undefined);
    await eventually(async () => expect((await agent.approvals.question(question.id)).erased).toBe(true));
  });

  test('does not hide authority that was signed', async () => {
    const proposal = await approved({ intent: { type: 'order', statement: 'hidden statement' } });
    failing(/POST \/v1\/records/);
    await proposal.sign();
    await erase(proposal);
    await eventually(async () =>
      expect(await agent.approvals.proposal(proposal.id)).toMatchObject({ state: 'PENDING', erased: true }),
    );
    mend();
    expect(await agent.approvals.proposal(proposal.id, { wait: 25 })).toMatchObject({
      state: 'APPROVED',
      ...proposal.records,
    });
    await eventually(async () => expect((await stored()).includes('hidden statement')).toBe(false));
  });
});

test('with the ledger down, nobody is let in, and nobody is told that they are at fault', async () => {
  failing(/./);
  const calls = [
    service.http('/readyz'),
    service.http('/v1/questions/ques_1', { token: agent.token }),
    signedCall(service, alice, '/v1/inbox'),
  ];
  for (const { status, json } of await Promise.all(calls))
    expect([status, json.code]).toEqual([503, 'LEDGER_UNREACHABLE']);
  expect((await service.http('/healthz')).status).toBe(200);
});

test("the operator's extractor gives the constraints, and its claims are checked like any other", async () => {
  const propose = () => agent.approvals.propose(sampleProposal(alice, { constraints: undefined }));
  for (extract of [
    () => Promise.reject(new Error('no model')),
    () => ({ fieldSources: [] }),
    () => undefined,
  ])
    expect(await codeOf(propose())).toBe('EXTRACTOR_FAILED');
  const fieldSources = [{ path: '/constraints/maxQuantity', basis: 'ASSERTED', quote: '20 laptops' }];
  extract = () => ({ constraints: { maxQuantity: 99 }, fieldSources });
  expect(await alice.shown((await propose()).id)).toMatchObject({
    terms: { constraints: { maxQuantity: 99 } },
    fieldSources: [{ basis: 'INFERRED', method: 'extractor' }],
  });
});

describe('one caller leaves room for the others', () => {
  /** Starts one call more than a caller may have under way, and holds the others until `release`. */
  async function overfill(count, call, other, release) {
    const calls = Array.from({ length: count + 1 }, (_, i) => codeOf(call(i)));
    expect(await Promise.race(calls)).toBe('OVERLOADED');
    await other();
    release();
    expect((await Promise.all(calls)).filter((code) => code === 'OVERLOADED')).toHaveLength(1);
  }
  function gate() {
    let resolve;
    return { promise: new Promise((settle) => (resolve = settle)), resolve };
  }
  const proposing = ({ approvals }, i, more) =>
    approvals.propose(sampleProposal(alice, { constraints: undefined, rationale: `${i}`, ...more }));
  /** Holds each extraction but that for the words "at once", and fails it when released. */
  function holdExtractions() {
    const { promise, resolve } = gate();
    extract = ({ communication }) =>
      communication === 'at once' ? { constraints: {}, fieldSources: [] } : promise;
    return resolve;
  }
  const anotherAgent = async () => proposing(await service.agent(), 0, { communication: 'at once' });

  test('in the extractor', () => overfill(32, (i) => proposing(agent, i), anotherAgent, holdExtractions()));

  test('in memory, with large calls', () => {
    const fieldSources = [{ path: '/intent', padding: 'x'.repeat(500 * 1024) }];
    return overfill(16, (i) => proposing(agent, i, { fieldSources }), anotherAgent, holdExtractions());
  });

  test('to read who holds authority', async () => {
    const { promise, resolve } = gate();
    proxy.fault = ({ path }) =>
      path.includes(encodeURIComponent(agent.id)) && path.includes('principal=') ? promise : undefined;
    const read = async () => {
      const { json } = await signedCall(service, agent, '/v1/inbox/authority');
      if (json.code) throw json;
    };
    await overfill(3, read, () => alice.inbox.authority(), resolve);
  });
});

test('a start that cannot work names the cause', async () => {
  for (const [options, cause] of [
    [{ token: await ledger.token(['writer', 'reader']) }, 'lacks status, registrar'],
    [{ token: 'hlt_unknown' }, 'does not accept'],
    [{ publicUrl: 'approvals.example' }, '--public-url'],
    [{ timeZone: 'Mars/Olympus' }, '--time-zone'],
    [{ extractor: tempFile('', 'empty.mjs') }, '--extractor'],
  ])
    await expect(service.another(options)).rejects.toMatchObject({
      code: 'BAD_SETTING',
      message: expect.stringContaining(cause),
    });
});

if (IS_POSTGRES)
  test('a waiter is woken while notifications are lost, and the listener comes back', async () => {
    const listeners =
      'from pg_stat_activity where datname = current_database() and query = \'listen "hacp_approvals"\'';
    const { id } = await ask('q');
    const waiting = replica.clientOf(agent).question(id, { wait: 25 });
    await metricBecomes(replica, 'waiting_calls{for="request"}', 1);
    const { store } = service.options;
    await query(store, `select pg_terminate_backend(pid, 5000) ${listeners}`);
    await alice.inbox.answer(id, { value: 'red' });
    expect((await waiting).state).toBe('ANSWERED');
    await eventually(async () => expect((await query(store, `select 1 ${listeners}`)).rows).toHaveLength(2));
  });

// These two stop the shared service, so they come last.

test('waiters are bounded, and are answered at shutdown', async () => {
  const { id } = await ask('q');
  const waiting = [1, 2].map(() => agent.approvals.question(id, { wait: 25 }));
  await metricBecomes(service, 'waiting_calls{for="request"}', 2);
  expect(await codeOf(agent.approvals.question(id, { wait: 25 }))).toBe('OVERLOADED');
  await Promise.all([service.close(), replica.close()]);
  expect((await Promise.all(waiting)).map(({ state }) => state)).toEqual(['PENDING', 'PENDING']);
});

test('what is pending or unlogged survives SIGKILL', async () => {
  await Promise.all([service.close(), replica.close()]);
  const { token, data, store } = service.options;
  const env = { LEDGER_URL: proxy.url, LEDGER_TOKEN: token, LEDGER_APPROVALS_STORE: store ?? '' };
  const child = launch(process.execPath, [BIN, 'approvals', '--data', data, '--port', '0'], { env });
  const [, url] = await child.printed(/listening on (\S+)\n/);
  failing(/POST \/v1\/coop/);
  const proposal = await new ApprovalsClient({ url, token: agent.token }).propose(sampleProposal(alice));
  await child.stop('SIGKILL');
  mend();

  const restarted = await service.another();
  await loggedOutcomes(restarted, agent, proposal, ['PENDING']);
  await restarted.inboxOf(alice).answer(proposal.id, { text: 'No.' });
  expect((await restarted.clientOf(agent).proposal(proposal.id)).correction).toBe('No.');
});
