import { createHash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Me, Role } from '#api';
import { LedgerError, Transport } from '#client';
import { checkAs, Refusal } from '#hacp';
import { ConcurrencyLimit, type Caller } from '#service';
import { SETTINGS, type Settings } from '../settings.js';

/** How long a deleted token goes on working here. */
const CACHE_MS = 5000;

export function bearerOf(authorization = ''): string {
  const [, token] = /^Bearer +([\x21-\x7e]+)$/i.exec(authorization) ?? [];
  if (!token) throw new Refusal('UNAUTHENTICATED', 'send a ledger token, as Authorization: Bearer');
  return token;
}

/** The identity of an agent's token. An admin's token is no agent's, since it names nobody. */
export function agentOf({ roles, parties = [] }: Caller): string {
  const [agent] = parties;
  if (agent === undefined || parties.length > 1 || !roles.includes('agent'))
    throw new Refusal('FORBIDDEN', 'this needs a token with the role agent and exactly one party');
  return agent;
}

/** Asks the ledger whose a token is. */
@Injectable()
export class Tokens {
  private readonly lookUps = new ConcurrencyLimit(2000, 'token checks');
  private readonly callers = new LRUCache<string, Caller, string>({
    max: 20_000,
    ttl: CACHE_MS,
    ignoreFetchAbort: true,
    fetchMethod: (_hash, _stale, { context }) => this.lookUps.hold(() => this.lookUp(context)),
  });

  constructor(@Inject(SETTINGS) private readonly settings: Settings) {}

  callerOf(authorization?: string): Promise<Caller> {
    const token = bearerOf(authorization);
    return this.callers.forceFetch(createHash('sha256').update(token).digest('base64'), { context: token });
  }

  private async lookUp(token: string): Promise<Caller> {
    const ledger = new Transport({ url: this.settings.url, token, retries: 0, timeoutMs: 10_000 });
    const answer = await ledger.json('v1/me').catch((error: unknown) => {
      const isRefused = error instanceof LedgerError && error.status === 401;
      throw isRefused ? new Refusal('UNAUTHENTICATED', error.message) : error;
    });
    const { id, roles, parties } = checkAs(Me, answer, 'UNEXPECTED_ANSWER');
    return { tokenId: id, roles: Role.options.filter((role) => roles.includes(role)), parties };
  }
}
