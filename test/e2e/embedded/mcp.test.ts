import { request } from 'node:http';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { Repeats } from '../../../apps/approvals/src/mcp/repeats.js';
import { ToolCall } from '../../../apps/approvals/src/mcp/tool-call.js';
import { sampleProposal, startService } from '../../support/approvals.js';
import { usd } from '../../support/cast.js';
import { linesOf } from '../../support/ledger.js';
import { atEnd, BIN, cli, eventually } from '../../support/processes.js';
import { reviewScene } from '../../support/reviews.js';

const MINUTE = 60_000;
let service;
beforeAll(async () => (service = await startService({ sentPerMinute: 1000, openPerPerson: 1000 })));

const TRANSPORTS = {
  http: ({ token }, defaults = {}) =>
    new StreamableHTTPClientTransport(new URL(`${service.url}/mcp?${new URLSearchParams(defaults)}`), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
  stdio: ({ token }, { person }) =>
    new StdioClientTransport({
      command: process.execPath,
      args: [BIN, 'mcp', '--token', token, '--person', person],
      env: { LEDGER_APPROVALS_URL: service.url },
    }),
};

/** `call` gives a result's JSON, and does not wait for the person unless told to. */
async function connect(transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  const faults = [];
  // The answer to an abandoned call may still arrive, which is no fault of the server's.
  client.onerror = (error) => error.message.includes('unknown message ID') || faults.push(error);
  atEnd(() => client.close());
  async function call(name, args, options) {
    const result = await client.callTool({ name, arguments: { wait: 0, ...args } }, undefined, options);
    const json = JSON.parse(result.content[0].text);
    expect(result.structuredContent).toEqual(result.isError ? undefined : json);
    expect([Boolean(result.isError), faults]).toEqual(['error' in json, []]);
    return json;
  }
  return { client, call };
}

const question = (label, physics) => ({
  topology: 'DISCRETE',
  physics: { rationale: 'I am booking.', ...physics },
  params: { label, options: ['aisle', 'window'] },
});
const proposal = (person, statement) =>
  sampleProposal(person, { intent: { type: 'purchase.order', statement } });
const listed = async ({ inbox }) => (await inbox.list()).items.map(({ id }) => id);

describe.each(Object.keys(TRANSPORTS))('over %s', (name) => {
  let agent, alice, client, call;
  beforeAll(async () => {
    [agent, alice] = await Promise.all([service.agent(), service.person()]);
    ({ client, call } = await connect(TRANSPORTS[name](agent, { person: alice.id })));
  });

  test('the four tools are listed, with schemas that take what the tools take', async () => {
    const { tools } = await client.listTools();
    const examples = {
      HCP_Request: question('Seat'),
      HCP_Offer: question('Seat'),
      request_authority: proposal(alice, 'Buy.'),
      check_request: { id: 'ques_1' },
    };
    expect(tools.map((tool) => tool.name)).toEqual(Object.keys(examples));
    for (const tool of tools) {
      const check = new AjvJsonSchemaValidator().getValidator(tool.inputSchema);
      expect([check(examples[tool.name]).valid, check({}).valid]).toEqual([true, false]);
      expect(Object.values(tool.inputSchema.properties).filter(({ description }) => !description)).toEqual(
        [],
      );
    }
  });

  test('a question is asked once, however often the call is repeated, and then gives its answer', async () => {
    const ask = (more) => call('HCP_Request', { ...question('Seat'), ...more });
    const [first, twin] = await Promise.all([ask(), ask({ person: alice.id, session: null })]);
    expect(first).toMatchObject({ state: 'PENDING', url: expect.stringContaining(first.id) });
    expect(first.message).toContain(first.url);
    expect([twin.id, ...(await listed(alice))]).toEqual([first.id, first.id]);
    expect((await ask({ askAgainAfter: first.id })).error).toContain('still pending');

    const waiting = call('check_request', { id: first.id, wait: 600 });
    await alice.inbox.answer(first.id, { value: 'aisle' });
    const answer = {
      id: first.id,
      usedProposal: true,
      value: 'aisle',
      context: { rationale: 'I am booking.' },
    };
    expect(await waiting).toMatchObject(answer);
    expect(await ask()).toMatchObject({ ...answer, message: expect.stringContaining('not asked again') });
    expect(await listed(alice)).toEqual([]);

    const anew = await ask({ askAgainAfter: first.id });
    expect([(await ask({ askAgainAfter: first.id })).id, ...(await listed(alice))]).toEqual([
      anew.id,
      anew.id,
    ]);
    await alice.inbox.answer(anew.id, { text: 'Neither, I will stand.' });
    expect(await call('check_request', { id: anew.id })).toMatchObject({
      usedProposal: false,
      value: 'Neither, I will stand.',
    });
  });

  test('a call that the client gives up on leaves its question open for the retry', async () => {
    const [before, giveUp] = [await listed(alice), new AbortController()];
    const abandoned = call('HCP_Request', { ...question('Slow'), wait: 25 }, { signal: giveUp.signal });
    const [id] = await eventually(async () => {
      const added = (await listed(alice)).filter((each) => !before.includes(each));
      expect(added).toHaveLength(1);
      return added;
    });
    giveUp.abort();
    await expect(abandoned).rejects.toThrow();
    await alice.inbox.answer(id, { value: 'window' });
    expect(await call('HCP_Request', question('Slow'))).toMatchObject({ id, value: 'window' });
  });

  test('the person lowers a limit and signs, and a retry gives the same Mandate', async () => {
    const asked = { ...proposal(alice, 'Order 20 laptops.'), principal: undefined };
    const { id } = await call('request_authority', asked);
    await alice.inbox.change(id, await alice.shown(id), { constraints: { maxAmount: usd('25000.00') } });
    expect(await call('request_authority', asked)).toMatchObject({ id, state: 'PENDING' });
    await alice.inbox.approve(id, await alice.shown(id));

    const signed = await call('check_request', { id, wait: 25 });
    expect(signed).toMatchObject({
      state: 'APPROVED',
      mandate: { issuer: alice.id, subject: agent.id, constraints: { maxAmount: usd('25000.00') } },
      changes: [{ path: '/constraints/maxAmount', from: usd('30000.00'), to: usd('25000.00') }],
      message: expect.stringMatching(/maxAmount is .*25000.*, not .*30000.*replace your request/),
    });
    expect((await service.ledger.client.find(signed.mandate.id)).record).toEqual(signed.mandate);
    expect(await call('request_authority', asked)).toMatchObject({ id, mandate: signed.mandate });
  });

  test('a rejection, a cancellation and an expiry give no authority', async () => {
    const propose = (statement, more) =>
      call('request_authority', { ...proposal(alice, statement), ...more });
    const [rejected, cancelled] = [await propose('Buy a boat.'), await propose('Buy a car.')];
    await alice.inbox.answer(rejected.id, { text: 'Rent one.' });
    await agent.approvals.cancelProposal(cancelled.id);
    const outcomes = [
      await propose('Buy a boat.'),
      await propose('Buy a car.'),
      await propose('Buy a bus.', { expiresInSeconds: 1, wait: 25 }),
    ];
    expect(outcomes).toMatchObject([
      { state: 'REJECTED', correction: 'Rent one.', message: expect.stringContaining('no authority') },
      { state: 'CANCELLED', message: expect.stringContaining('neither consent') },
      { state: 'EXPIRED', message: expect.stringContaining('neither consent') },
    ]);
    expect(outcomes.filter(({ mandate }) => mandate)).toEqual([]);
  });

  test('check_request gives the outcome of a review', async () => {
    const { held } = await reviewScene(service.ledger, alice, agent);
    for (const [state, advice] of Object.entries({
      APPROVED: 'repeat exactly the call',
      REFUSED: 'Do not try it again',
    })) {
      const { id, url } = await agent.approvals.requestReview(await held());
      expect(await call('check_request', { id })).toMatchObject({ state: 'PENDING', url });
      const { review } = await alice.review(id, state);
      expect(await call('check_request', { id })).toMatchObject({
        state,
        review,
        message: expect.stringContaining(advice),
      });
    }
  });

  test('a notification is answered at once, and its refId updates it', async () => {
    const progress = (value) => ({
      topology: 'CONTINUOUS',
      physics: { expectsResult: false, refId: 'progress' },
      params: { min: 0, max: 100, value },
      wait: 25,
    });
    const { id, outcome } = await call('HCP_Offer', progress(10));
    expect([outcome, (await call('HCP_Offer', progress(90))).id]).toEqual(['DELIVERED', id]);
    expect((await alice.inbox.item(id)).message.params.shape.value).toBe(90);
  });

  test('bad calls are errors that name their cause, and reach nobody', async () => {
    const before = await listed(alice);
    const asked = proposal(alice, 'Buy.');
    const others = await (await service.agent()).approvals.propose(proposal(await service.person(), 'Buy.'));
    for (const [tool, args, code, cause] of [
      ['approve', {}, 'MALFORMED_TOOL_CALL', 'no tool "approve"'],
      [
        'HCP_Request',
        { topology: 'CONTINUOUS', params: { min: 2, max: 1 } },
        'MALFORMED_SHAPE',
        'params.min: 2 is more',
      ],
      ['HCP_Request', question('x'.repeat(1001)), 'TOO_LARGE', 'params.label: more than 1000'],
      ['request_authority', { ...asked, maxAmount: usd('1') }, 'MALFORMED_TOOL_CALL', 'maxAmount'],
      [
        'request_authority',
        { ...asked, mandate: { ...asked.mandate, notAfter: '2020-01-01T00:00:00Z' } },
        'MALFORMED_PROPOSAL',
        'It is now 20',
      ],
      ['check_request', { id: '..' }, 'MALFORMED_TOOL_CALL', 'id: expected the `id`'],
      ['check_request', { id: others.id }, 'NOT_FOUND', ''],
    ])
      expect(await call(tool, args)).toEqual({ code, error: expect.stringContaining(cause) });
    expect(await listed(alice)).toEqual(before);
  });
});

describe('a later call', () => {
  let agent, alice;
  beforeAll(async () => ([agent, alice] = await Promise.all([service.agent(), service.person()])));

  /** A call to a server that has just started, and whose clock is ahead. */
  function after(ms, requests = agent.approvals) {
    const { signal } = new AbortController();
    const repeats = new Repeats(() => Date.now() + ms);
    return new ToolCall(
      { agent: '', requests, repeats, defaults: { person: alice.id }, leaving: signal },
      signal,
    );
  }
  const ask = async (call, label) =>
    (await call.ask('HCP_Request', { ...question(label), wait: 0 })).structuredContent;

  test('is a new question once the answer is ten minutes old, but never while the question is pending', async () => {
    const { id } = await ask(after(0), 'Again');
    expect((await ask(after(600 * MINUTE), 'Again')).id).toBe(id);
    await alice.inbox.answer(id, { value: 'aisle' });
    expect(await ask(after(5 * MINUTE), 'Again')).toMatchObject({ id, value: 'aisle' });
    const next = await ask(after(11 * MINUTE), 'Again');
    expect([(await ask(after(12 * MINUTE), 'Again')).id, ...(await listed(alice))]).toEqual([
      next.id,
      next.id,
    ]);
  });

  test('gives the same authority for as long as it lasts', async () => {
    const propose = async (ms) =>
      (await after(ms).requestAuthority({ ...proposal(alice, 'Buy.'), wait: 0 })).structuredContent;
    const { id } = await propose(0);
    await alice.inbox.approve(id, await alice.shown(id));
    await agent.approvals.proposal(id, { wait: 25 });
    expect(await propose(600 * MINUTE)).toMatchObject({
      id,
      state: 'APPROVED',
      message: expect.stringContaining('as proposed'),
    });

    await alice.inbox.revoke((await agent.approvals.proposal(id)).decision.id, 'Plans changed.');
    const told = await propose(0);
    expect([told.id, told.state, told.mandate]).toEqual([id, 'REVOKED', undefined]);
    const again = await propose(600 * MINUTE);
    expect(again.state).toBe('PENDING');
    await agent.approvals.cancelProposal(again.id);
  });

  test('still gives the id and the link if the service goes away during the wait', async () => {
    const failing = {
      ask: (...args) => agent.approvals.ask(...args),
      question: () => Promise.reject(new Error('gone')),
    };
    const { structuredContent } = await after(0, failing).ask('HCP_Request', question('Outage'));
    expect(await listed(alice)).toContain(structuredContent.id);
    expect(structuredContent.state).toBe('PENDING');
  });
});

const PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}';
const REPEATED = '{"jsonrpc":"2.0","id":2,"method":"ping","params":{"a":1,"a":2}}';
const TOO_LONG = JSON.stringify({
  jsonrpc: '2.0',
  id: 3,
  method: 'ping',
  params: { a: 'x'.repeat(2 ** 20) },
});

describe('/mcp', () => {
  let agent;
  beforeAll(async () => (agent = await service.agent()));

  /** Not `fetch`, which sets Host itself. */
  const statusOf = ({ body = PING, method = 'POST', query = '', ...headers }) =>
    new Promise((resolve, reject) => {
      const usual = {
        authorization: `Bearer ${agent.token}`,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
      };
      request(
        `${service.url}/mcp${query}`,
        { method, agent: false, headers: { ...usual, ...headers } },
        (response) => resolve(response.resume().statusCode),
      )
        .on('error', reject)
        .end(method === 'POST' ? body : undefined);
    });

  test.each([
    [200, 'a call with no session', {}],
    [200, 'a forwarded port', { host: 'localhost:9000' }],
    [202, 'a notification', { body: '{"jsonrpc":"2.0","method":"notifications/initialized"}' }],
    [400, 'a repeated member', { body: REPEATED }],
    [400, 'a batch', { body: `[${PING}]` }],
    [400, 'what is no JSON-RPC', { body: 'null' }],
    [400, 'a misspelt default', { query: '?persn=alice' }],
    [401, 'no token', { authorization: '' }],
    [403, "another site's page", { origin: 'https://other.example' }],
    [403, 'a sandboxed page with no token', { origin: 'null', authorization: '' }],
    [403, 'a rebound name', { host: 'localhost.other.example' }],
    [405, 'a request for a stream', { method: 'GET' }],
    [413, 'a body over the limit', { body: '', 'content-length': TOO_LONG.length }],
  ])('answers %i to %s', async (status, _, given) => expect(await statusOf(given)).toBe(status));

  test("takes its own origin, and only an agent's token", async () => {
    expect(await statusOf({ origin: service.publicUrl })).toBe(200);
    expect(
      await statusOf({ authorization: `Bearer ${await service.ledger.token(['writer'], [agent.id])}` }),
    ).toBe(403);
  });

  test("the default organization is the default person's alone", async () => {
    const [alice, bob] = await Promise.all([service.person(), service.person('bob')]);
    const { call } = await connect(
      TRANSPORTS.http(agent, { person: alice.id, organization: 'did:web:acme.example' }),
    );
    expect((await call('request_authority', proposal(alice, 'Buy.'))).code).toBe('ORGANIZATION_MISMATCH');
    expect((await call('request_authority', proposal(bob, 'Buy.'))).state).toBe('PENDING');
  });

  test('an answer that was erased, or a question that could not be shown, gives no value', async () => {
    const alice = await service.person();
    const { call } = await connect(TRANSPORTS.http(agent, { person: alice.id }));
    const [unshown, erased] = await Promise.all(
      ['a', 'b'].map((session) => call('HCP_Request', { ...question('Seat'), session })),
    );
    await alice.inbox.answer(unshown.id, { unrenderable: true });
    expect(await call('check_request', { id: unshown.id })).toMatchObject({ outcome: 'UNRENDERABLE' });

    await alice.inbox.answer(erased.id, { value: 'aisle' });
    await eventually(async () => {
      const { coopSession } = await agent.approvals.question(erased.id);
      await service.ledger.client.eraseSession(coopSession);
      const result = await call('check_request', { id: erased.id });
      expect([result.outcome, result.value]).toEqual(['ERASED', undefined]);
    });
  });

  test('with no default person, a call must name one', async () => {
    const { client, call } = await connect(TRANSPORTS.http(agent));
    const required = (await client.listTools()).tools.map(({ inputSchema }) => inputSchema.required.at(-1));
    expect(required).toEqual(['person', 'person', 'principal', 'id']);
    expect((await call('HCP_Request', question('Seat'))).error).toContain('person: say whom to ask');
  });
});

test('on stdio, bad lines get errors, a waiting call is answered when the input ends, and the command exits', async () => {
  const [{ token }, alice] = await Promise.all([service.agent(), service.person()]);
  const params = { name: 'HCP_Request', arguments: { ...question('Seat'), person: alice.id, wait: 25 } };
  const input = [
    '{',
    REPEATED,
    TOO_LONG,
    'null',
    JSON.stringify({ jsonrpc: '2.0', id: 4, method: 'tools/call', params }),
  ].join('\n');
  const { code, stdout, stderr } = await cli(['mcp', '--approvals', service.url], {
    input,
    env: { LEDGER_TOKEN: token },
  });
  expect(stderr).toBe('hacp-ledger: a line that is no JSON-RPC message was ignored\n');
  expect([code, ...linesOf(stdout)]).toMatchObject([
    0,
    { error: { code: -32700 } },
    { id: 2, error: { message: expect.stringContaining('appears twice') } },
    { error: { message: expect.stringContaining('1048576') } },
    { id: 4, result: { structuredContent: { state: 'PENDING' } } },
  ]);
});
