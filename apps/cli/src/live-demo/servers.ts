import { join } from 'node:path';
import { Agent } from '#agent';
import { APPROVALS_SERVER, Invite } from '#approvals';
import { LedgerClient, Transport, type TokenRequest } from '#client';
import { checkAs } from '#hacp';
import { identityOf, publicPartOf } from '../key-file.js';
import { openShop, SHOP, type Shop } from './shop.js';

export const ALICE = 'did:web:acme.example:users:alice';

export interface Running {
  /** With the admin's token. */
  ledger: LedgerClient;
  verifierKey: string;
  agent: Agent;
  shop: Shop;
  /** The link that enrols a browser as Alice's. */
  invite: string;
  folder: string;
}

/**
 * Starts a ledger, approvals and a shop on free loopback ports. The environment is left out, so that the demo cannot write
 * to a real ledger's stores. Each server is added to `started` at once, so that it is closed even if a later one fails.
 */
export async function startServers(folder: string, started: { close(): Promise<void> }[]): Promise<Running> {
  const [{ loadConfig, startLedger }, { startApprovals }] = await Promise.all([
    import('#ledger'),
    import('#approvals-service'),
  ]);
  const [adminToken, logLevel] = [crypto.randomUUID(), 'silent'];
  const settings = {
    dataDir: join(folder, 'ledger'),
    port: '0',
    origin: 'demo.example/ledger',
    adminToken,
    logLevel,
  };
  const server = await startLedger(loadConfig({}, settings));
  started.push(server);
  const { url, verifierKey } = server;
  const ledger = new LedgerClient({ url, verifierKey, token: adminToken });
  const tokenFor = async (party: string, ...roles: TokenRequest['roles']) =>
    (await ledger.createToken({ name: 'demo', roles, parties: [party] })).token;

  const token = await tokenFor('did:web:acme.example:users', 'writer', 'reader', 'status', 'registrar');
  const approvals = await startApprovals({
    url,
    key: verifierKey,
    token,
    data: join(folder, 'approvals'),
    port: 0,
    logLevel,
  });
  started.push(approvals);

  const [buyer, seller] = [
    identityOf('did:web:acme.example:agents:buyer'),
    identityOf('did:web:shop.example'),
  ];
  await ledger.registerKey(publicPartOf(buyer));
  await ledger.registerKey({ ...publicPartOf(seller), audiences: [SHOP] });
  const shopsLedger = new LedgerClient({
    url,
    verifierKey,
    token: await tokenFor(seller.controller, 'writer', 'reader', 'status'),
  });
  const shop = await openShop(shopsLedger, seller, buyer.controller, join(folder, 'shop.db'));
  started.push(shop);

  const agent = new Agent({
    key: buyer,
    token: await tokenFor(buyer.controller, 'agent', 'status'),
    verifierKey,
    ledgerUrl: url,
    approvalsUrl: approvals.url,
  });
  const invite = await new Transport({ url: approvals.url, token }, APPROVALS_SERVER).json('v1/invites', {
    json: { person: ALICE },
  });
  return {
    ledger,
    verifierKey,
    agent,
    shop,
    folder,
    invite: checkAs(Invite, invite, 'UNEXPECTED_ANSWER').url,
  };
}
