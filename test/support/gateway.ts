import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { startGateway } from '#gateway';
import { createEnvelope } from '#hacp';
import { decide, mandate, party, usd } from './cast.js';
import { newDatabase } from './postgres.js';
import { atEnd, BIN, cli, launch, tempDir } from './processes.js';

export const SHOP = 'https://shop.example';
export const API_KEY = 'buyer-key-for-tests';
export const BINDING = { 'content-type': 'application/hacp+json', 'hacp-version': '0.1' };
export const ORDERS = {
  method: 'POST',
  path: '/orders',
  action: 'order.place',
  amount: { value: '/total', currency: 'USD' },
};

export const json = (response, status, body) =>
  void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

/** An API on loopback that keeps what it is sent. A test may replace `answer` at any time. */
export async function openApi() {
  const api = {
    requests: [],
    reset() {
      api.requests.length = 0;
      api.answer = (response) => json(response, 201, { order: api.requests.length });
    },
  };
  api.reset();
  const server = createServer(async (request, response) => {
    const { method, url, headers, rawHeaders } = request;
    const bytes = await buffer(request).catch(() => undefined);
    if (!bytes) return;
    const received = { method, url, headers, rawHeaders, bytes, body: bytes.toString() };
    api.requests.push(received);
    api.answer(response, received);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  atEnd(close);
  return Object.assign(api, { server, close, url: `http://127.0.0.1:${server.address().port}` });
}

/** One request, with its path sent exactly as given, which `fetch` would not do. */
export async function raw(url, path, { method = 'POST', headers = {}, body, signal } = {}) {
  const request = httpRequest(url, { path, method, headers, signal, agent: false }).end(body);
  const [response] = await once(request, 'response');
  request.on('error', () => undefined);
  const bytes = await buffer(response);
  const { statusCode: status, statusMessage, rawHeaders } = response;
  const parsed = /json/.test(response.headers['content-type'] ?? '') ? JSON.parse(bytes.toString()) : {};
  return { status, statusMessage, headers: response.headers, rawHeaders, bytes, ...parsed };
}

/** Alice, her buyer and a shop, all registered, and ways to put the shop's API behind a gateway. */
export async function shopOn(ledger) {
  const [alice, buyer, shop] = [party('alice'), party('buyer'), party('shop', { audiences: [SHOP] })];
  await ledger.register([alice, buyer, shop]);
  const token = await ledger.token(['reader', 'status', 'writer', 'feed'], [shop.id]);
  const api = await openApi();

  /** Writes a config, with a new store, and gives its path. */
  async function configure(config = {}) {
    const folder = tempDir();
    const privateKeyJwk = shop.privateKey.export({ format: 'jwk' });
    writeFileSync(join(folder, 'shop.key.json'), JSON.stringify({ ...shop.key, privateKeyJwk }));
    const whole = {
      audience: SHOP,
      keyFile: 'shop.key.json',
      store: globalThis.BACKEND === 'postgres' ? await newDatabase() : 'gateway.db',
      trust: { principals: [alice.id] },
      authenticate: { apiKeys: { [API_KEY]: buyer.id } },
      upstream: api.url,
      routes: [ORDERS],
      ...config,
    };
    writeFileSync(join(folder, 'gateway.json'), JSON.stringify(whole, null, 2));
    return join(folder, 'gateway.json');
  }

  const flags = (config, url = ledger.url) => [
    '--config',
    config,
    '--url',
    url,
    '--token',
    token,
    '--key',
    ledger.verifierKey,
  ];

  return {
    ...{ alice, buyer, shop, api, token, configure },

    /** In this process. */
    async start(config, options = {}) {
      const gateway = await startGateway({
        ...{ config, url: ledger.url, token, key: ledger.verifierKey, port: 0, logLevel: 'silent' },
        ...options,
      });
      atEnd(() => gateway.close());
      return { ...gateway, ...callsTo(gateway.url, token) };
    },

    /** As a process of its own. */
    async serve(config, ledgerUrl) {
      const server = launch(process.execPath, [BIN, 'gateway', ...flags(config, ledgerUrl), '--port', '0']);
      const [, url] = await server.printed(/listening on (\S+)\n/);
      return { ...server, url, ...callsTo(url, token) };
    },

    command: (config, ...args) => cli(['gateway', ...args, ...flags(config)]),
    commandAt: (url, config, ...args) => cli(['gateway', ...args, ...flags(config, url)]),

    /** Logs a Decision and the buyer's Mandate. `order(30)` signs an honest envelope for that total. */
    async grant(constraints = {}, principal = alice) {
      const decision = await decide(principal, {
        intent: { type: 'order.place', statement: 'Order.' },
        constraints,
      });
      const root = await mandate(decision, principal, buyer, {
        permissions: ['order.place'],
        audience: [SHOP],
      });
      await ledger.load({ chain: [decision, root] });
      const sign = (parameters, path = '/orders') =>
        createEnvelope(root, { action: { type: 'order.place', target: SHOP + path, parameters } }, buyer);
      const order = (total, path) => sign({ total, amount: usd(String(total)) }, path);
      const used = async () => Number((await ledger.client.usage(decision.id)).used.amount?.value ?? 0);
      return { decision, root, sign, order, used };
    },
  };
}

const callsTo = (url, token) => ({
  send: (envelope, { path = envelope.action.target.slice(SHOP.length), headers, ...more } = {}) =>
    raw(url, path, {
      body: JSON.stringify(envelope),
      headers: { ...BINDING, authorization: `Bearer ${API_KEY}`, ...headers },
      ...more,
    }),
  get: (path) => raw(url, path, { method: 'GET', headers: { authorization: `Bearer ${token}` } }),
});
