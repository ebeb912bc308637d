import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { party, usd } from '../support/cast.js';
import { SHOP } from '../support/gateway.js';
import {
  connect,
  connectTo,
  mcpWorld,
  outcomeOf,
  PRICED,
  refusalOf,
  requestIn,
  shopServer,
  textOf,
} from '../support/gateway-mcp.js';
import { BIN, eventually, tempFile } from '../support/processes.js';
import { loadTest } from '../support/quick.js';

// A client that knows nothing of HACP, while time passes and the services around it stop.

const TOOLS = {
  paid: { ...PRICED, reviewAbove: usd('100'), propose: { maxTotalAmount: usd('1000') } },
  lapsed: { review: 'always' },
  ignored: {},
  shared: { ...PRICED, propose: { maxTotalAmount: usd('100') } },
  stalled: {},
  odd: { propose: { maxUses: 100 } },
  oddly: { review: 'always', propose: { maxUses: 100 } },
  sample: { ...PRICED, quantity: '/count' },
  counted: {},
  free: { ...PRICED, propose: { maxAmount: usd('50') } },
  late: { review: 'always' },
  risky: { propose: { maxUses: 100 } },
  uncounted: { ...PRICED, propose: { maxAmount: usd('50') } },
};

let world, shop, mcp, config, client;

beforeAll(async () => {
  world = await mcpWorld();
  shop = shopServer(Object.keys(TOOLS));
  const tools = Object.fromEntries(
    Object.entries(TOOLS).map(([name, more]) => [name, { action: `shop.${name}`, ...more }]),
  );
  mcp = { ...shop.mcp, agent: world.agent, tools, repeatWindowSeconds: 1 };
  config = await world.configure(mcp, { limits: { leaseMs: 2000 } });
  client = await connectTo(await world.start(config));
});

const argumentsTo = (tool) => shop.calls(tool).map((call) => call.arguments);
const digestIn = ({ _meta }) => _meta['hacp/receipt'].actionDigest;
const spentOf = async ({ id }) => (await world.ledger.client.usage(id)).used.amount.value;

async function onStdio(config) {
  const args = [BIN, 'gateway', '--stdio', '--config', config];
  const env = { LEDGER_URL: world.ledger.url, LEDGER_TOKEN: world.token };
  return connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: 'ignore' }));
}

loadTest(
  'a review and an unknown outcome keep their envelopes through kill -9, and past the window',
  async () => {
    const own = await world.configure(mcp, { limits: { leaseMs: 2000 } });
    const [large, cutOff] = [{ total: 400 }, { total: 10, then: 'wait' }];
    const doomed = await onStdio(own);
    const signed = await world.sign(await doomed.call('paid', large));
    const asked = await doomed.call('paid', large);
    const call = doomed.call('paid', cutOff).catch(() => 'cut off');
    await eventually(() => expect(argumentsTo('paid')).toEqual([cutOff]));
    process.kill(doomed.transport.pid, 'SIGKILL');
    expect(await call).toBe('cut off');

    const restarted = await onStdio(own);
    const unknown = await restarted.call('paid', cutOff);
    await sleep(1100);
    const later = await restarted.call('paid', cutOff);
    expect([outcomeOf(unknown), outcomeOf(later), digestIn(later)]).toEqual([
      'UNKNOWN',
      'UNKNOWN',
      digestIn(unknown),
    ]);
    expect(requestIn(await restarted.call('paid', large))).toBe(requestIn(asked));
    await world.review(asked, 'APPROVED');
    const ran = await restarted.call('paid', large);
    expect([outcomeOf(ran), digestIn(ran)]).toEqual(['SUCCEEDED', digestIn(asked)]);
    expect([argumentsTo('paid'), await spentOf(signed)]).toEqual([[cutOff, large], '410.00']);

    // An approval is for one run.
    await sleep(1100);
    const again = await restarted.call('paid', large);
    expect(refusalOf(again)).toBe('REVIEW_PENDING');
    expect(digestIn(again)).not.toBe(digestIn(asked));

    expect((await world.command(own, 'unsettled')).stdout).toContain(digestIn(unknown));
    expect(await world.command(own, 'settle', digestIn(unknown), '--failed')).toMatchObject({ code: 0 });
    await eventually(async () => expect(await spentOf(signed)).toBe('400.00'));
    shop.go();
    expect(outcomeOf(await restarted.call('paid', cutOff))).toBe('SUCCEEDED');
    expect(argumentsTo('paid')).toEqual([cutOff, large, cutOff]);
  },
);

loadTest('an approval that has lapsed runs nothing, and the person is asked again', async () => {
  await world.sign(await client.call('lapsed'));
  const asked = await client.call('lapsed');
  await world.review(asked, 'APPROVED', { validForSeconds: 4 });
  await sleep(4100);
  const again = await client.call('lapsed');
  expect([refusalOf(again), argumentsTo('lapsed')]).toEqual(['REVIEW_PENDING', []]);
  await world.review(again, 'APPROVED');
  expect([outcomeOf(await client.call('lapsed')), argumentsTo('lapsed')]).toEqual(['SUCCEEDED', [{}]]);
});

loadTest('a request that ends unanswered is neither a yes nor a no', async () => {
  const approvals = world.service.clientOf(world.agent);
  const proposed = await client.call('late');
  await approvals.cancelProposal(requestIn(proposed));
  await world.sign(await client.call('late'));
  const asked = await client.call('late');
  await approvals.cancelReview(requestIn(asked));
  const again = await client.call('late');
  expect([refusalOf(again), digestIn(again), argumentsTo('late')]).toEqual([
    'REVIEW_PENDING',
    digestIn(asked),
    [],
  ]);
  expect(await world.waiting()).toContain(requestIn(again));
});

loadTest('different calls that race on two replicas do not pass a total', async () => {
  const clients = [client, await connectTo(await world.start(config))];
  const signed = await world.sign(await client.call('shared', { total: 30 }));
  const results = await Promise.all(
    [...'abcdefghij'].map((item, i) => clients[i % 2].call('shared', { item, total: 30 })),
  );
  expect(results.map(outcomeOf).sort()).toEqual([
    ...Array(7).fill('BUDGET_EXCEEDED'),
    ...Array(3).fill('SUCCEEDED'),
  ]);
  expect([argumentsTo('shared').length, await spentOf(signed)]).toEqual([3, '90.00']);
});

loadTest('a server that is too slow leaves the outcome unknown', async () => {
  const slow = shopServer(['stalled']);
  const hasty = await connectTo(
    await world.start(await world.configure({ ...mcp, ...slow.mcp }, { limits: { timeoutMs: 500 } })),
  );
  await world.sign(await hasty.call('stalled'));
  expect(textOf(await hasty.call('stalled', { then: 'wait' }))).toMatch(/timed out.*not known whether/s);
  slow.go();
  expect(outcomeOf(await hasty.call('stalled', { then: 'wait' }))).toBe('UNKNOWN');
  expect(slow.calls('stalled')).toHaveLength(1);
});

const remove = (config, name) =>
  ['', '-wal', '-shm'].forEach((end) => rmSync(join(dirname(config), name + end), { force: true }));
const rewrite = (config, changes) =>
  writeFileSync(config, JSON.stringify({ ...JSON.parse(readFileSync(config, 'utf8')), ...changes }));

/** Gives the config a new key, of `controller` or of a new party. */
async function rekey(config, audience, controller) {
  const other = party('shop', { audiences: [audience] }, controller);
  other.verificationMethod = other.key.verificationMethod = `${other.id}#next`;
  await world.ledger.register([other]);
  const privateKeyJwk = other.privateKey.export({ format: 'jwk' });
  rewrite(config, { audience, keyFile: tempFile(JSON.stringify({ ...other.key, privateKeyJwk })) });
}

loadTest.each([
  ["the receiver's store is lost", 'uncounted', (config) => remove(config, 'gateway.db'), '--failed'],
  ['that is lost under a total', 'risky', (config) => remove(config, 'gateway.db'), '--succeeded'],
  ['the store of calls is lost', 'risky', (config) => remove(config, 'gateway.mcp.db'), '--failed'],
  ["the gateway's identity changes", 'risky', (config) => rekey(config, SHOP), '--failed'],
  ['its audience changes', 'uncounted', (config) => rekey(config, `${SHOP}/v2`, world.shop.id), '--failed'],
])('a call of unknown outcome waits for the operator when %s', async (item, tool, change, settlement) => {
  const limits = { timeoutMs: 1000 };
  const own = await world.configure({ ...mcp, repeatWindowSeconds: 0 }, { store: 'gateway.db', limits });
  const args = { item, total: 1, then: 'refuse' };
  const runs = () => argumentsTo(tool).filter((each) => each.item === item).length;
  const call = async (caller) => {
    const result = await caller.call(tool, args);
    if (refusalOf(result) !== 'AUTHORITY_PENDING') return result;
    await world.sign(result);
    return caller.call(tool, args);
  };
  const before = await world.start(own);
  const digest = digestIn(await call(await connectTo(before)));
  await before.close();
  await change(own);
  await sleep(limits.timeoutMs);

  const after = await connectTo(await world.start(own));
  const told = await call(after);
  expect([runs(), textOf(told)]).toEqual([1, expect.stringContaining(`settles ${digest}`)]);
  expect((await world.command(own, 'unsettled')).stdout).toContain(digest);
  expect(await world.command(own, 'settle', digest, settlement)).toMatchObject({ code: 0 });
  if (settlement === '--succeeded')
    expect([refusalOf(await call(after)), runs()]).toEqual(['ALREADY_SETTLED', 1]);
  await call(after);
  expect(runs()).toBe(2);
});

const nested = (depth) => (depth === 0 ? 1 : { a: nested(depth - 1) });

loadTest('unusual arguments reach the server as they were sent, with or without a review', async () => {
  for (const tool of ['odd', 'oddly']) await world.sign(await client.call(tool));
  const all = [
    { item: 'a\0b\u001b[2J\u202e😀' },
    { numbers: [1e21, 1e-7, 0.1, -5], none: null, constructor: 1, toJSON: 2, '': 3 },
    JSON.parse('{"__proto__":{"a":1},"inner":{"__proto__":2}}'),
    nested(32),
  ];
  for (const args of all) {
    expect(textOf(await client.call('odd', args))).toMatch(/^\{"order"/);
    await world.review(await client.call('oddly', args), 'APPROVED');
    expect(textOf(await client.call('oddly', args))).toMatch(/^\{"order"/);
  }
  for (const tool of ['odd', 'oddly']) expect(JSON.stringify(argumentsTo(tool))).toBe(JSON.stringify(all));
});

loadTest(
  'arguments that the ledger or the inbox could not hold are refused, and nobody is asked',
  async () => {
    const before = await world.waiting();
    for (const depth of [33, 62])
      expect(refusalOf(await client.call('ignored', nested(depth)))).toBe('NESTING_TOO_DEEP');
    expect(refusalOf(await client.call('oddly', { item: 'x'.repeat(100_000) }))).toBe('TOO_LARGE');
    expect(await world.waiting()).toEqual(before);
  },
);

loadTest('a call that costs nothing can be signed for, and gives no authority to spend', async () => {
  await world.sign(await client.call('sample', { total: 0, count: 0 }));
  expect(outcomeOf(await client.call('sample', { total: 0, count: 0 }))).toBe('SUCCEEDED');
  expect(outcomeOf(await client.call('sample', { total: 0.01, count: 0 }))).toBe('AUTHORITY_PENDING');
});

// This one stops the services, so it comes last.
loadTest('with a service down, only what needs no answer from it runs', async () => {
  for (const tool of ['counted', 'free']) {
    await world.sign(await client.call(tool, { total: 1 }));
    expect(outcomeOf(await client.call(tool, { total: 1 }))).toBe('SUCCEEDED');
  }
  await world.service.close();
  expect(textOf(await client.call('ignored'))).toMatch(
    /^Not run \(APPROVALS_UNREACHABLE\).*same call again/s,
  );
  expect(outcomeOf(await client.call('counted', { total: 2 }))).toBe('SUCCEEDED');

  await world.ledger.close();
  const [free, counted] = await Promise.all(
    ['free', 'counted'].map((tool) => client.call(tool, { total: 3 })),
  );
  expect(outcomeOf(free)).toBe('SUCCEEDED');
  expect(textOf(counted)).toMatch(/^Not run \(LEDGER_UNREACHABLE\).*same call again/s);
  expect([argumentsTo('ignored'), argumentsTo('counted')]).toEqual([[], [{ total: 1 }, { total: 2 }]]);
});
