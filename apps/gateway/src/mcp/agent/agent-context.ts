import { ApprovalsClient, type Identity } from '#agent';
import type { Role } from '#api';
import { LedgerClient, LedgerError } from '#client';
import { digestOf, isListedPrincipal, isOutage } from '#hacp';
import type { Core } from '../../core/core.js';
import type { AgentConfig } from '../config.js';
import type { GuardedTool } from '../tools/guarded-tool.js';

const ROLES: Role[] = ['agent', 'reader', 'status'];
const TIMEOUT_MS = 5000;

/** The agent that the gateway signs for, with clients that use the agent's own token. */
export interface AgentContext {
  core: Core;
  config: AgentConfig;
  key: Identity;
  ledger: LedgerClient;
  approvals: ApprovalsClient;
}

/** Stands for one agent's use of one tool in one person's name. */
export const toolKeyOf = (
  { key, config }: AgentContext,
  { target, config: { action } }: GuardedTool,
): string => digestOf([key.controller, config.principal, target, action]);

export async function openAgentContext(core: Core, config: AgentConfig): Promise<AgentContext> {
  const key = await core.loadKey(config.keyFile, ['mcp', 'agent', 'keyFile']);
  const transport = { token: config.token, retries: 1, timeoutMs: TIMEOUT_MS };
  const ledger = new LedgerClient({
    ...transport,
    url: core.settings.url,
    verifierKey: core.verifierKey,
    rotations: core.store.rotations,
  });
  const context = {
    core,
    config,
    key,
    ledger,
    approvals: new ApprovalsClient({ ...transport, url: config.approvals }),
  };
  await checkSetup(context).catch((error: unknown) => {
    if (!isOutage(error)) throw error;
  });
  return context;
}

/** A person should not be asked to sign what this agent could not use. */
async function checkSetup({ core, config, key, ledger }: AgentContext): Promise<void> {
  const { file, mode, trust } = core.config;
  const fault = (name: string, why: string) => file.fault(['mcp', 'agent', name], why);
  const signers = [config.principal, config.organization];
  if (mode === 'enforce' && !signers.some((id) => id && isListedPrincipal(id, trust)))
    throw fault('principal', 'trust.principals does not list it, so whatever they signed would be denied');
  const refusedWith = (status: number, name: string, why: string) => (error: unknown) => {
    throw error instanceof LedgerError && error.status === status ? fault(name, why) : error;
  };
  const { roles, parties = [] } = await ledger
    .me()
    .catch(refusedWith(401, 'token', 'the ledger does not accept it'));
  if (!ROLES.every((role) => roles.includes(role)))
    throw fault('token', `it needs the roles ${ROLES.join(', ')}`);
  if (parties.length !== 1 || parties[0] !== key.controller)
    throw fault('token', `it must have one party, the key's controller ${key.controller}`);
  await ledger
    .key(key.verificationMethod)
    .catch(refusedWith(404, 'keyFile', 'the ledger does not have this key: register it'));
}
