import { join } from 'node:path';
import { LedgerClient, type TokenRequest } from '#client';
import { digestOf, newHeader, signRecord, type ActionEnvelope, type Receipt } from '#hacp';
import { expressHandler, Receiver } from '#receiver';
import { ReceiverStore } from '#receiver-store';
import type { KeyRecord } from '#rules';
import { newKeyFiles, writeNew } from '../commands/keygen.js';
import { identityOf, publicPartOf } from '../key-file.js';
import { listen, type Closable } from './listen.js';

export const SUPPLIER_NAMES = ['north', 'south', 'west'] as const;
export type SupplierName = (typeof SUPPLIER_NAMES)[number];

export const audienceOf = (name: SupplierName | 'careless'): string => `https://${name}.example`;

/** West asks the person about a rush order that costs more than this. */
const REVIEW_ABOVE = { currency: 'USD', value: '2000' };

export interface Suppliers {
  /** Where each one really listens. */
  urls: Record<SupplierName, string>;
  /** What an agent authenticates with. */
  headersOf(agent: string): Record<string, string>;
  /** How many rush orders have reached the shop behind West's gateway. */
  rushOrders(): number;
  /** A fourth supplier, which allows whatever it is sent and reserves nothing. */
  allowCarelessly(envelope: ActionEnvelope): Promise<Receipt>;
}

interface Setting {
  /** With the admin's token. */
  ledger: LedgerClient;
  url: string;
  verifierKey: string;
  customers: string[];
  /** Whose Decisions count. */
  trusted: string;
  folder: string;
  started: Closable[];
}

/** Agents, by their API keys. */
type ApiKeys = Map<string, string>;

/** North and South use the receiver kit. West knows nothing of HACP, and stands behind the gateway. */
export async function openSuppliers(setting: Setting): Promise<Suppliers> {
  const apiKeys: ApiKeys = new Map(setting.customers.map((agent) => [crypto.randomUUID(), agent]));
  let rushOrders = 0;
  const shop = await listen((request, response) => {
    if (request.url === '/rush-orders') rushOrders++;
    response.writeHead(201, { 'content-type': 'application/json' }).end('{"accepted":true}');
  }, setting.started);
  return {
    urls: {
      north: await openWithKit('north', apiKeys, setting),
      south: await openWithKit('south', apiKeys, setting),
      west: await openGateway(shop, apiKeys, setting),
    },
    headersOf: (agent) => ({ authorization: `Bearer ${[...apiKeys].find(([, id]) => id === agent)?.[0]}` }),
    rushOrders: () => rushOrders,
    allowCarelessly: await openCareless(setting),
  };
}

/** Registers a supplier's key, and gives it a token that shows only what concerns it. */
async function enrol(
  key: KeyRecord,
  audience: string,
  { ledger }: Setting,
  ...moreRoles: TokenRequest['roles']
): Promise<string> {
  await ledger.registerKey({ ...key, audiences: [audience] });
  const request = { name: 'demo', parties: [key.controller] };
  return (await ledger.createToken({ ...request, roles: ['writer', 'reader', 'status', ...moreRoles] }))
    .token;
}

async function openWithKit(name: SupplierName, apiKeys: ApiKeys, setting: Setting): Promise<string> {
  const { url, verifierKey, trusted, folder, started } = setting;
  const [key, audience] = [identityOf(`did:web:${name}.example`), audienceOf(name)];
  const ledger = new LedgerClient({
    url,
    verifierKey,
    token: await enrol(publicPartOf(key), audience, setting),
  });
  const store = await ReceiverStore.open(join(folder, `${name}.db`));
  started.push(store);
  const authenticate = ({ headers }: Request) =>
    apiKeys.get(headers.get('authorization')?.replace('Bearer ', '') ?? '');
  const receiver = new Receiver({
    ledger,
    audience,
    key,
    store,
    authenticate,
    trust: { principals: [trusted] },
  });
  started.push(receiver);
  return listen(expressHandler(receiver.protect(() => ({ accepted: true }))), started);
}

async function openGateway(upstream: string, apiKeys: ApiKeys, setting: Setting): Promise<string> {
  const { url, verifierKey, trusted, folder, started } = setting;
  const { key, privateFile, files } = newKeyFiles('did:web:west.example', join(folder, 'west'));
  const route = {
    method: 'POST',
    action: 'order.place',
    upstream,
    amount: { value: '/total', currency: 'USD' },
    quantity: '/count',
  };
  const config = {
    audience: audienceOf('west'),
    keyFile: privateFile,
    store: 'west.db',
    trust: { principals: [trusted] },
    authenticate: { apiKeys: Object.fromEntries(apiKeys) },
    routes: [
      { ...route, path: '/orders' },
      { ...route, path: '/rush-orders', reviewAbove: REVIEW_ABOVE },
    ],
  };
  const file = join(folder, 'west.gateway.json');
  writeNew({ ...files, [file]: JSON.stringify(config, null, 2) });
  const { startGateway } = await import('#gateway');
  const token = await enrol(key, config.audience, setting, 'feed');
  const gateway = await startGateway({
    config: file,
    url,
    token,
    key: verifierKey,
    port: 0,
    logLevel: 'silent',
  });
  started.push(gateway);
  return gateway.url;
}

async function openCareless(setting: Setting): Promise<Suppliers['allowCarelessly']> {
  const { url, verifierKey } = setting;
  const key = identityOf('did:web:careless.example');
  const ledger = new LedgerClient({
    url,
    verifierKey,
    token: await enrol(publicPartOf(key), audienceOf('careless'), setting),
  });
  return async (envelope) => {
    const verdict = { verdict: 'ALLOW' as const, reasonCodes: [], policyVersion: 'anything-goes@1' };
    const about = { actionDigest: digestOf(envelope), mandateRef: envelope.mandateRef };
    const receipt = await signRecord(
      {
        ...newHeader('receipt'),
        ...verdict,
        ...about,
        verifier: key.controller,
        evaluatedAt: new Date().toISOString(),
      },
      key,
    );
    await ledger.recordLines([envelope, receipt].map((record) => JSON.stringify(record)));
    return receipt;
  };
}
