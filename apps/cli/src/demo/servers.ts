import { join } from 'node:path';
import { Agent } from '#agent';
import { APPROVALS_SERVER, Invite } from '#approvals';
import { LedgerClient, Transport, type TokenRequest } from '#client';
import { checkAs } from '#hacp';
import type { Config } from '#ledger';
import { identityOf, publicPartOf } from '../key-file.js';
import type { Closable } from './listen.js';
import { watchForViolations, type Alert } from './on-call.js';
import { openSuppliers, type SupplierName, type Suppliers } from './suppliers.js';

export const PEOPLE = 'did:web:acme.example:users';
export const ALICE = `${PEOPLE}:alice`;

export interface Running {
  /** With the admin's token. */
  ledger: LedgerClient;
  config: Config;
  verifierKey: string;
  approvalsUrl: string;
  /** The link that enrols a device as Alice's. */
  invite: string;
  agent: Agent;
  subAgents: Record<SupplierName, Agent>;
  suppliers: Suppliers;
  /** The first violation that the ledger's webhook reports. */
  alert: Promise<Alert>;
  folder: string;
}

/**
 * Starts everything on free loopback ports. The environment is left out, so that the demo cannot write to a real ledger's
 * stores. Each server is added to `started` at once, so that it is closed even if a later one fails.
 */
export async function startServers(folder: string, started: Closable[]): Promise<Running> {
  const [{ loadConfig, startLedger }, { startApprovals }] = await Promise.all([
    import('#ledger'),
    import('#approvals-service'),
  ]);
  const [adminToken, logLevel] = [crypto.randomUUID(), 'silent'];
  const settings = { dataDir: folder, port: '0', origin: 'demo.example/ledger', webhookAllow: '127.0.0.1' };
  const config = loadConfig({}, { ...settings, adminToken, logLevel });
  const server = await startLedger(config);
  started.push(server);
  const { url, verifierKey } = server;
  const ledger = new LedgerClient({ url, verifierKey, token: adminToken });
  const tokenFor = async (party: string, ...roles: TokenRequest['roles']) =>
    (await ledger.createToken({ name: 'demo', roles, parties: [party] })).token;

  const token = await tokenFor(PEOPLE, 'writer', 'reader', 'status', 'registrar');
  const data = join(folder, 'approvals');
  const approvals = await startApprovals({ url, key: verifierKey, token, data, port: 0, logLevel });
  started.push(approvals);
  const invite = await new Transport({ url: approvals.url, token }, APPROVALS_SERVER).json('v1/invites', {
    json: { person: ALICE },
  });

  const newAgent = async (name: string) => {
    const key = identityOf(`did:web:acme.example:agents:${name}`);
    await ledger.registerKey(publicPartOf(key));
    const token = await tokenFor(key.controller, 'agent', 'status', 'writer');
    return new Agent({ key, token, verifierKey, ledgerUrl: url, approvalsUrl: approvals.url });
  };
  const agent = await newAgent('buyer');
  const subAgents = {
    north: await newAgent('north'),
    south: await newAgent('south'),
    west: await newAgent('west'),
  };
  const customers = [agent, ...Object.values(subAgents)].map(({ id }) => id);
  const suppliers = await openSuppliers({
    ledger,
    url,
    verifierKey,
    customers,
    trusted: `${PEOPLE}:*`,
    folder,
    started,
  });
  const { alert } = await watchForViolations(ledger, started);
  return {
    ...{ ledger, config, verifierKey, agent, subAgents, suppliers, alert, folder },
    approvalsUrl: approvals.url,
    invite: checkAs(Invite, invite, 'UNEXPECTED_ANSWER').url,
  };
}
