import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { attestDecision, createEnvelope, issueMandate, proposeDecision } from '#hacp';
import { keyPair } from '#key-pair';
import { jwkOf } from '#rules';
import { figure, newFolder, number, quantile, report, reportRate, start, timed } from '../harness.js';
import { BIN, Ledger, NODE_FLAGS } from '../ledger.js';
import { postEach, wrk } from '../wrk.js';

const AUDIENCE = 'https://shop.example';
const API_KEY = 'bench-key';
const HEADERS = {
  authorization: `Bearer ${API_KEY}`,
  'content-type': 'application/hacp+json',
  'hacp-version': '0.1',
};
const usd = (value) => ({ currency: 'USD', value });

const LISTEN = `.listen(0, '127.0.0.1', function () { console.log('http://127.0.0.1:' + this.address().port) })`;
const API = `require('http').createServer((request, response) =>
  request.resume().on('end', () => response.setHeader('content-type', 'application/json').end('{"order":1}')))${LISTEN}`;
const plainProxy = (upstream) => `const http = require('http'), agent = new http.Agent({ keepAlive: true });
  const { hostname, port } = new URL('${upstream}');
  http.createServer((request, response) => {
    const { method, url: path, headers } = request;
    request.pipe(http.request({ hostname, port, method, path, headers, agent }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers))).on('error', () => response.destroy()));
  })${LISTEN}`;

/**
 * The gateway with a mirror, in front of an API that answers at once. The ledger, the gateway, the API and the plain
 * proxy are each a process. Envelopes are signed beforehand, under a Decision and one Mandate.
 */
export async function gateway({ scaled, postgres }) {
  const ledger = await Ledger.start({ postgres });
  const [person, agent, shop] = await Promise.all([
    register(ledger, 'person'),
    register(ledger, 'gateway-agent'),
    register(ledger, 'shop', { audiences: [AUDIENCE] }),
  ]);
  const api = await start(['-e', API]);
  const proxy = await start(['-e', plainProxy(api.url)]);
  const flags = [
    '--config',
    configOf({ person, agent, shop }, api, ledger),
    '--url',
    ledger.url,
    '--port',
    '0',
  ];
  const front = await start([...NODE_FLAGS, BIN, 'gateway', ...flags], {
    LEDGER_TOKEN: ledger.token,
    LEDGER_GATEWAY_LOG_LEVEL: 'warn',
  });
  const [perAction, underTotal] = await Promise.all(
    [{ maxAmount: usd('600.00') }, { maxTotalAmount: usd('1000000000') }].map((constraints) =>
      grant(ledger, person, agent, constraints),
    ),
  );

  for (const [name, envelopes] of [
    ['with a mirror', perAction],
    ['with a reservation', underTotal],
  ]) {
    await medians([front, api], await envelopes(scaled(1500)));
    const [through, direct] = await medians([front, api], await envelopes(scaled(2000)));
    const label = `Median added on one connection, ${name}`;
    report(
      `${label}: ${figure(`${label}, ms`, through - direct)} ms (${number(through)} less ${number(direct)} direct)`,
    );
  }

  // wrk runs for a time and not for a count, so a first run shows how many envelopes the second needs.
  const seconds = Math.max(1, scaled(6));
  const warmUp = await perAction(scaled(4000));
  const roughRate = warmUp.length / (await timed(() => sendAll(front, warmUp)));
  const bodies = await perAction(Math.ceil(2.5 * roughRate * seconds));
  const lua = luaOf(bodies);
  const baseline = () => wrk(`${proxy.url}/orders`, { seconds, lua: sameEachTime(bodies[0]) });
  await baseline();
  const [proxyCpu, frontCpu, ledgerCpu] = [proxy, front, ledger.server].map(cpuMeter);
  const before = await baseline();
  const { size } = await ledger.client.checkpoint();
  const { rate, answers } = await wrk(`${front.url}/orders`, { seconds, lua, token: API_KEY });
  const logged = (await ledger.client.checkpoint()).size - size;
  const drainSeconds = await timed(() => untilSize(ledger, size + 2 * answers));
  const cpuMs = [
    ['the gateway', frontCpu() / answers],
    ['the ledger', ledgerCpu() / answers],
    ['the plain proxy', proxyCpu() / before.answers],
  ];
  const after = await baseline();
  reportRate(
    'Actions, 64 connections',
    rate,
    (before.rate + after.rate) / 2,
    'a plain Node.js reverse proxy',
  );
  for (const [name, ms] of cpuMs)
    report(`CPU time for each request, in ${name}: ${figure(`CPU time in ${name}, ms`, ms)} ms`);
  report(
    `By then the ledger had ${number((50 * logged) / answers)}% of their records, and the rest ${number(drainSeconds)} s later`,
  );

  await Promise.all([front, proxy, api].map((server) => server.stop()));
  await ledger.remove();
}

/** Gives a function that says how many ms of CPU time a process has used since now. Linux counts it in ticks of 10 ms. */
function cpuMeter({ pid }) {
  const used = () => {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
    return 10 * (Number(user) + Number(system));
  };
  const first = used();
  return () => used() - first;
}

async function register({ client }, name, more) {
  const { publicKey, privateKey, sign } = keyPair();
  const controller = `did:web:${name}.example`;
  const key = { controller, verificationMethod: `${controller}#1`, publicKeyJwk: jwkOf(publicKey) };
  await client.registerKey({ ...key, ...more });
  return { ...key, sign, privateKeyJwk: privateKey.export({ format: 'jwk' }) };
}

function configOf({ person, agent, shop }, api, ledger) {
  const folder = newFolder();
  const config = {
    audience: AUDIENCE,
    keyFile: 'shop.key.json',
    store: ledger.env.LEDGER_EVENT_STORE_URL ?? 'gateway.db',
    trust: { principals: [person.controller] },
    authenticate: { apiKeys: { [API_KEY]: agent.controller } },
    upstream: api.url,
    routes: [
      {
        method: 'POST',
        path: '/orders',
        action: 'order.place',
        amount: { value: '/total', currency: 'USD' },
      },
    ],
  };
  writeFileSync(join(folder, 'shop.key.json'), JSON.stringify(shop));
  writeFileSync(join(folder, 'gateway.json'), JSON.stringify(config));
  return join(folder, 'gateway.json');
}

/** Logs a chain, and gives a function that signs request bodies under it. */
async function grant({ client }, person, agent, constraints) {
  const proposal = proposeDecision({
    principal: { id: person.controller, type: 'HUMAN' },
    intent: { type: 'order.place', statement: 'Order laptops.' },
    constraints,
  });
  const decision = await attestDecision(
    proposal,
    { method: 'DIRECT_CONFIRMATION', assuranceLevel: 'HACP_L2' },
    person,
  );
  const terms = { subject: agent.controller, audience: [AUDIENCE], notAfter: '2099-01-01T00:00:00.000Z' };
  const mandate = await issueMandate(decision, terms, person);
  await client.recordLines([decision, mandate].map((record) => JSON.stringify(record)));
  const action = {
    type: 'order.place',
    target: `${AUDIENCE}/orders`,
    parameters: { total: 1, amount: usd('1.00') },
  };
  return (count) =>
    Promise.all(
      Array.from({ length: count }, async () =>
        JSON.stringify(await createEnvelope(mandate, { action }, agent)),
      ),
    );
}

async function post(pool, body) {
  const answer = await pool.request({ method: 'POST', path: '/orders', headers: HEADERS, body });
  const text = await answer.body.text();
  if (answer.statusCode !== 200) throw new Error(`an action was not allowed: ${text}`);
}

/** Each server's median in ms. They take turns with each body, so that both meet the same machine. */
async function medians(servers, bodies) {
  const pools = servers.map(({ url }) => new Pool(url, { connections: 1 }));
  const times = servers.map(() => []);
  for (const body of bodies)
    for (const [i, pool] of pools.entries()) times[i].push(1000 * (await timed(() => post(pool, body))));
  await Promise.all(pools.map((pool) => pool.close()));
  return times.map((each) => quantile(each, 0.5));
}

async function sendAll({ url }, bodies) {
  const pool = new Pool(url, { connections: 64 });
  await Promise.all(bodies.map((body) => post(pool, body)));
  await pool.close();
}

function luaOf(bodies) {
  const file = join(newFolder(), 'envelopes');
  writeFileSync(file, bodies.join('\n'));
  return `wrk.headers["HACP-Version"] = "0.1"${postEach([file], HEADERS['content-type'])}`;
}

const sameEachTime = (body) => `wrk.method, wrk.body = "POST", [==[${body}]==]`;

async function untilSize({ client }, size) {
  while ((await client.checkpoint()).size < size) await sleep(50);
}
