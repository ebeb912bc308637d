import { setTimeout as sleep } from 'node:timers/promises';
import { withCore } from '#gateway';
import { decide, mandate, party, usd } from '../support/cast.js';
import { API_KEY, SHOP } from '../support/gateway.js';
import {
  connectTo,
  mcpWorld,
  outcomeOf,
  PRICED,
  refusalOf,
  requestIn,
  shopServer,
  textOf,
} from '../support/gateway-mcp.js';
import { eventually } from '../support/processes.js';
import { loadTest } from '../support/quick.js';

// A client that knows nothing of HACP. Each test has a tool of its own, since authority and proposals go by tool.

const TOOLS = {
  first: { ...PRICED, quantity: '/count' },
  lowered: PRICED,
  counted: { propose: { maxUses: 2 } },
  capped: { ...PRICED, propose: { maxAmount: usd('50') } },
  rejected: {},
  revoked: {},
  addressed: { parameters: { to: '/to' } },
  found: PRICED,
  raced: PRICED,
  reviewed: { ...PRICED, reviewAbove: usd('100'), propose: { maxTotalAmount: usd('1000') } },
  each: { review: 'always' },
  risky: PRICED,
  honest: { ...PRICED, isError: 'FAILED' },
  slow: {},
  killed: PRICED,
  brief: {},
};

let world, shop, mcp, config, gateway, client;

beforeAll(async () => {
  world = await mcpWorld();
  shop = shopServer(Object.keys(TOOLS));
  const tools = Object.fromEntries(
    Object.entries(TOOLS).map(([name, more]) => [name, { action: `shop.${name}`, ...more }]),
  );
  mcp = { ...shop.mcp, agent: world.agent, tools };
  const authenticate = { apiKeys: { [API_KEY]: world.buyer.id, 'other-key': 'did:web:other.example' } };
  config = await world.configure(mcp, { authenticate, limits: { leaseMs: 2000 } });
  gateway = await world.start(config);
  client = await connectTo(gateway);
});

/** Requests of earlier tests may still be ending, so only new ones are looked for. */
const askedSince = async (before) => (await world.waiting()).filter((id) => !before.includes(id));
const usedOf = async ({ id }) => (await world.ledger.client.usage(id)).used;
const settle = ({ _meta }, outcome) =>
  withCore({ config, url: world.ledger.url, token: world.token, logLevel: 'silent' }, ({ receiver }) =>
    receiver.settle(_meta['hacp/receipt'].actionDigest, { outcome }),
  );

/** Expects a call to be refused, with nothing new in Alice's inbox. */
async function expectToldOnly(code, name, args) {
  const before = await world.waiting();
  const result = await client.call(name, args);
  expect([result.isError, refusalOf(result)]).toEqual([true, code]);
  expect(await askedSince(before)).toEqual([]);
  return textOf(result);
}

describe('authority', () => {
  test('the first call gives a link, the retry runs, and a repeat gives the stored result', async () => {
    const args = { item: 'laptop', total: 1200.5, count: 2 };
    const asked = await client.call('first', args);
    expect([asked.isError, refusalOf(asked)]).toEqual([true, 'AUTHORITY_PENDING']);
    const { terms, rationale } = await world.shown(requestIn(asked));
    expect(terms).toMatchObject({
      principal: { id: world.alice.id },
      intent: { type: 'shop.first', statement: expect.stringContaining('"first"') },
      mandate: { subject: world.buyer.id, audience: [SHOP], maxDelegationDepth: 0 },
    });
    expect(terms.constraints).toEqual({
      maxTotalAmount: usd('1200.5'),
      maxTotalQuantity: 2,
      allowedTargets: [`${SHOP}/tools/first`],
    });
    expect(rationale).toMatch(/not only this one.*laptop/);
    expect(requestIn(await client.call('first', { ...args, total: 7 }))).toBe(requestIn(asked));
    expect(shop.calls('first')).toEqual([]);

    await world.sign(asked);
    const ran = await client.call('first', args);
    expect(ran.isError).toBeUndefined();
    expect(ran._meta).toMatchObject({ 'hacp/receipt': { verdict: 'ALLOW' }, 'hacp/repeated': false });
    const { record } = await world.ledger.client.find(ran._meta['hacp/receipt'].actionDigest);
    expect(record.action).toEqual({
      type: 'shop.first',
      target: `${SHOP}/tools/first`,
      parameters: { arguments: args, amount: usd('1200.5'), quantity: 2 },
    });

    const again = await client.call('first', { count: 2, total: 1200.5, item: 'laptop' });
    expect(again.content).toEqual([
      ...ran.content,
      { type: 'text', text: expect.stringContaining('not run again') },
    ]);
    expect(again._meta).toEqual({ ...ran._meta, 'hacp/repeated': true });
    expect(shop.calls('first')).toEqual([{ method: 'tools/call', name: 'first', arguments: args }]);

    // Nobody chose that total, so the next need is put to Alice at once.
    const next = await client.call('first', { ...args, item: 'mouse' });
    expect(textOf(next)).toMatch(/total is used up.*have been asked/s);
    expect(requestIn(next)).not.toBe(requestIn(asked));
  });

  test('a limit that the person lowered is told, holds, and is not asked for again', async () => {
    await world.sign(await client.call('lowered', { total: 500 }), { maxTotalAmount: usd('300') });
    expect(await expectToldOnly('BUDGET_EXCEEDED', 'lowered', { total: 500 })).toMatch(
      /changed the limits.*"300".*Do not repeat/s,
    );
    expect(outcomeOf(await client.call('lowered', { total: 200 }))).toBe('SUCCEEDED');
    expect(await expectToldOnly('BUDGET_EXCEEDED', 'lowered', { total: 101 })).toMatch(/left is.*"100.00"/);
    expect(shop.calls('lowered')).toHaveLength(1);
  });

  loadTest('a limit that the person widened serves further calls, until it is used up', async () => {
    await world.sign(await client.call('counted', { item: 'a' }), { maxUses: 3 });
    for (const item of ['a', 'b', 'c'])
      expect(outcomeOf(await client.call('counted', { item }))).toBe('SUCCEEDED');
    expect(await expectToldOnly('BUDGET_EXCEEDED', 'counted', { item: 'd' })).toMatch(/used up/);
  });

  test('nobody is asked about a call that could not run anyway', async () => {
    expect(await expectToldOnly('ACTION_DENIED', 'capped', { total: 51 })).toMatch(/over the most/);
    expect(await expectToldOnly('MALFORMED_TOOL_CALL', 'capped', {})).toMatch(/\/total is missing/);
    await expectToldOnly('MALFORMED_TOOL_CALL', 'capped', { total: -5 });
    await expectToldOnly('MALFORMED_TOOL_CALL', 'capped', { total: 5, Total: 5000 });
    expect(await expectToldOnly('MALFORMED_TOOL_CALL', 'capped', { total: 5, item: 7 })).toMatch(
      /item must be string/,
    );
    await expectToldOnly('TOO_LARGE', 'capped', { total: 5, item: 'x'.repeat(300_000) });
  });

  test("a refusal is told in the person's words, whatever the arguments of the retry", async () => {
    await world.inbox.answer(requestIn(await client.call('rejected')), { text: 'Not this month.' });
    for (const item of ['a', 'b'])
      expect(await expectToldOnly('AUTHORITY_REFUSED', 'rejected', { item })).toContain('Not this month.');
  });

  loadTest('a revocation is told, and the result of a call from before it is still given', async () => {
    const { id } = await world.sign(await client.call('revoked'));
    await client.call('revoked');
    await world.inbox.revoke(id, 'Enough.');
    await expectToldOnly('MANDATE_REVOKED', 'revoked', { item: 'more' });
    expect((await client.call('revoked'))._meta['hacp/repeated']).toBe(true);
    expect(shop.calls('revoked')).toHaveLength(1);
  });

  loadTest('a lifted parameter is signed as it is, and another value is another question', async () => {
    const asked = await client.call('addressed', { to: 'bob' });
    expect((await world.shown(requestIn(asked))).terms.intent.parameters).toEqual({ to: 'bob' });
    await world.sign(asked);
    expect(outcomeOf(await client.call('addressed', { to: 'bob', item: 'any' }))).toBe('SUCCEEDED');
    expect(outcomeOf(await client.call('addressed', { to: 'eve' }))).toBe('AUTHORITY_PENDING');
  });

  loadTest(
    "a Mandate from elsewhere is found, but not another principal's, nor past a total above it",
    async () => {
      const { alice, buyer, ledger } = world;
      const [mallory, boss] = [party('mallory'), party('boss')];
      const terms = {
        intent: { type: 'shop.found', statement: 'Shop.' },
        constraints: { maxTotalAmount: usd('100') },
      };
      const scope = { permissions: ['shop.found'], audience: [SHOP] };
      const [hers, theirs] = [await decide(alice, terms), await decide(mallory, terms)];
      const root = await mandate(hers, alice, boss, scope);
      const held = [await mandate(root, boss, buyer, scope), await mandate(root, boss, buyer, scope)];
      await ledger.load({
        parties: [mallory, boss],
        chain: [hers, root, ...held, theirs, await mandate(theirs, mallory, buyer, scope)],
      });
      expect(outcomeOf(await client.call('found', { total: 80 }))).toBe('SUCCEEDED');
      await expectToldOnly('BUDGET_EXCEEDED', 'found', { total: 30 });
      expect((await usedOf(hers)).amount).toEqual(usd('80.00'));
    },
  );

  test("another agent's key gets no signature", async () => {
    const other = await connectTo(gateway, 'other-key');
    expect(refusalOf(await other.call('lowered', { total: 200 }))).toBe('ENVELOPE_MISSING');
  });
});

describe('reviews', () => {
  test('the person sees the stored envelope, which runs once; a refused one does not', async () => {
    await world.sign(await client.call('reviewed', { total: 150 }));
    const asked = await client.call('reviewed', { total: 150 });
    expect([refusalOf(asked), asked._meta['hacp/receipt'].verdict]).toEqual(['REVIEW_PENDING', 'REVIEW']);
    expect(requestIn(await client.call('reviewed', { total: 150 }))).toBe(requestIn(asked));
    await world.review(asked, 'APPROVED');

    const reworded = await client.call('reviewed', { total: 150, item: 'the same' });
    expect(textOf(reworded)).toMatch(/approved a call that has not run yet.*\{"total":150\}/);
    await world.review(reworded, 'REFUSED');
    for (let i = 0; i < 2; i++)
      await expectToldOnly('AUTHORITY_REFUSED', 'reviewed', { total: 150, item: 'the same' });

    const results = await Promise.all([1, 2, 3].map(() => client.call('reviewed', { total: 150 })));
    for (const { _meta } of results)
      expect(_meta['hacp/receipt']).toMatchObject({
        actionDigest: asked._meta['hacp/receipt'].actionDigest,
        reasonCodes: expect.arrayContaining(['HUMAN_APPROVED']),
      });
    expect(shop.calls('reviewed').map((call) => call.arguments)).toEqual([{ total: 150 }]);
  });

  loadTest(
    'one tool has at most five reviews open, and those of revoked authority are withdrawn',
    async () => {
      const asked = await client.call('each');
      expect(JSON.stringify(await world.inbox.item(requestIn(asked)))).toContain('shows you each call');
      const { id } = await world.sign(asked);
      const open = [];
      for (const item of 'abcde') open.push(requestIn(await client.call('each', { item })));
      await expectToldOnly('TOO_MANY_OPEN', 'each', { item: 'f' });
      await world.inbox.revoke(id, 'Enough.');
      await eventually(async () =>
        expect(refusalOf(await client.call('each', { item: 'a' }))).toBe('MANDATE_REVOKED'),
      );
      expect(await world.waiting()).not.toContain(open[0]);
      expect(shop.calls('each')).toEqual([]);
    },
  );
});

loadTest('the model is told if the address of approvals is that of something else', async () => {
  const astray = await world.configure({ ...mcp, agent: { ...world.agent, approvals: world.ledger.url } });
  const { content } = await (await connectTo(await world.start(astray))).call('raced', { total: 77 });
  expect(content[0].text).toContain('no approvals service is at');
});

describe('at most once', () => {
  test('racing calls on two replicas ask once and run once', async () => {
    const clients = [client, await connectTo(await world.start(config))];
    const race = () => Promise.all([0, 1, 0, 1, 0, 1].map((i) => clients[i].call('raced', { total: 10 })));
    const asked = await race();
    expect(new Set(asked.map(requestIn)).size).toBe(1);
    await world.sign(asked[0]);
    const before = await world.waiting();
    const results = await race();
    expect(results.map(outcomeOf)).toEqual(Array(6).fill('SUCCEEDED'));
    expect(new Set(results.map(({ content }) => content[0].text)).size).toBe(1);
    expect(results.filter(({ _meta }) => !_meta['hacp/repeated'])).toHaveLength(1);
    expect(shop.calls('raced')).toHaveLength(1);
    expect(await askedSince(before)).toEqual([]);
  });

  test('an error or a death after dispatch is unknown: not run again, and not given back, until it is settled', async () => {
    const signed = await world.sign(await client.call('risky', { total: 100 }));
    const results = {};
    for (const then of ['refuse', 'throw', 'die']) {
      results[then] = await client.call('risky', { total: 10, then });
      const again = await client.call('risky', { total: 10, then });
      for (const result of [results[then], again]) {
        expect([result.isError, outcomeOf(result)]).toEqual([true, 'UNKNOWN']);
        expect(textOf(result)).toContain('not known whether');
      }
    }
    expect(textOf(results.refuse)).toContain('out of stock');
    expect(textOf(results.throw)).toContain('no result: the database is locked');
    expect(shop.calls('risky')).toHaveLength(3);
    expect((await usedOf(signed)).amount).toEqual(usd('30.00'));

    await settle(results.die, 'SUCCEEDED');
    expect(textOf(await client.call('risky', { total: 10, then: 'die' }))).toMatch(
      /not run again.*succeeded/s,
    );
    await settle(results.throw, 'FAILED');
    await client.call('risky', { total: 10, then: 'throw' });
    // The fourth call shows too that the server was started again.
    expect(shop.calls('risky').map((call) => call.arguments.then)).toEqual([
      'refuse',
      'throw',
      'die',
      'throw',
    ]);
  });

  loadTest('with isError: FAILED, an error gives the amount back and the call may run again', async () => {
    const signed = await world.sign(await client.call('honest', { total: 10 }));
    for (const times of [1, 2]) {
      expect(outcomeOf(await client.call('honest', { total: 10, then: 'refuse' }))).toBe('FAILED');
      expect(shop.calls('honest')).toHaveLength(times);
      await eventually(async () => expect((await usedOf(signed)).amount).toEqual(usd('0.00')));
    }
  });

  loadTest('after kill -9 during a call, the retry says that the outcome is unknown', async () => {
    const args = { total: 10, then: 'wait' };
    const signed = await world.sign(await client.call('killed', args));
    const doomed = await world.serve(config);
    const call = (await connectTo(doomed)).call('killed', args).catch(() => 'cut off');
    await eventually(() => expect(shop.calls('killed')).toHaveLength(1));
    await doomed.stop('SIGKILL');
    expect(await call).toBe('cut off');
    await eventually(
      async () => expect(outcomeOf(await client.call('killed', args))).toBe('UNKNOWN'),
      120_000,
    );
    expect(shop.calls('killed')).toHaveLength(1);
    expect((await usedOf(signed)).amount).toEqual(usd('10.00'));
  });

  loadTest('a client that gives up does not stop the call, and its retry collects the result', async () => {
    const params = { name: 'slow', arguments: { then: 'wait' } };
    await world.sign(await client.callTool(params));
    const impatient = await connectTo(gateway);
    const call = impatient.callTool(params).catch(() => 'gave up');
    await eventually(() => expect(shop.calls('slow')).toHaveLength(1));
    await impatient.close();
    expect(await call).toBe('gave up');
    shop.go();
    expect(textOf(await client.callTool(params))).toMatch(/waited.*not run again/s);
    expect(shop.calls('slow')).toHaveLength(1);
  });
});

loadTest(
  'in time a call is no longer a repeat and a refusal may be asked about, but an unknown outcome stays',
  async () => {
    const brief = {
      ...mcp,
      repeatWindowSeconds: 1,
      agent: { ...world.agent, askAgainSeconds: 1, waitSeconds: 25 },
    };
    const other = await connectTo(await world.start(await world.configure(brief)));
    const asked = await other.call('brief');
    await world.inbox.answer(requestIn(asked), { text: 'Later.' });
    await sleep(1100);
    const askedAgain = await other.call('brief');
    expect(requestIn(askedAgain)).not.toBe(requestIn(asked));
    const [waited] = await Promise.all([other.call('brief'), sleep(300).then(() => world.sign(askedAgain))]);
    expect(outcomeOf(waited)).toBe('SUCCEEDED');
    await other.call('brief', { then: 'refuse' });
    await sleep(1100);
    await other.call('brief');
    await other.call('brief', { then: 'refuse' });
    expect(shop.calls('brief').map((call) => call.arguments.then)).toEqual([undefined, 'refuse', undefined]);
  },
);

test('the log that all this leaves has no violation', async () => {
  const { findings } = await world.ledger.verify(await world.ledger.bundle());
  expect(findings.filter(({ severity }) => severity === 'violation')).toEqual([]);
});
