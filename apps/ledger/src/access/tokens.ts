import { randomBytes, timingSafeEqual } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import type { IssuedToken, TokenInfo, TokenRequest } from '#api';
import { sha256 } from '#bytes';
import { Refusal } from '#hacp';
import { unique } from '#rules';
import { coalesce } from '#scheduling';
import type { Caller } from '#service';
import { selectIn } from '#sql';
import type { State, StateTables } from '#storage';
import { ADMIN_TOKEN, newToken } from '../config/secrets.js';
import { STATE } from '../config/state.js';
import { keyFromText, keyText } from '../core/index.js';
import { grantFault } from './grant.js';

const ADMIN: Caller = { tokenId: 'admin', roles: ['admin'] };

/** Bearer tokens, stored hashed. None is cached, so a deletion holds on every replica at once. */
@Injectable()
export class Tokens {
  private readonly adminHash: Uint8Array;
  /** All the requests that arrive in one iteration of the event loop share one query. */
  private readonly lookUpShared = coalesce(async (hashes: string[]) => {
    const text = (list: string) => `select hash, details from tokens where hash in ${list}`;
    const rows = await selectIn<StateTables['tokens']>(this.state, text, unique(hashes).map(keyFromText));
    const found = new Map(rows.map(({ hash, details }) => [keyText(hash), JSON.parse(details) as TokenInfo]));
    return hashes.map((hash) => found.get(hash));
  });

  constructor(
    @Inject(STATE) private readonly state: State,
    @Inject(ADMIN_TOKEN) adminToken: string,
  ) {
    this.adminHash = sha256(adminToken);
  }

  isAdmin(token: string): boolean {
    return timingSafeEqual(sha256(token), this.adminHash);
  }

  async authenticate(token: string): Promise<Caller> {
    const hash = sha256(token);
    if (timingSafeEqual(hash, this.adminHash)) return ADMIN;
    const info = await this.lookUpShared('', keyText(hash));
    if (!info) throw new Refusal('UNAUTHENTICATED', 'the token is not known');
    const { id, roles, parties, expiresAt } = info;
    if (hasExpired(expiresAt)) throw new Refusal('UNAUTHENTICATED', `the token expired at ${expiresAt}`);
    return { tokenId: id, roles, parties };
  }

  async create(request: TokenRequest): Promise<IssuedToken> {
    const fault = grantFault(request);
    if (fault) throw new Refusal('BAD_BODY', `parties: ${fault}`);
    if (hasExpired(request.expiresAt)) throw new Refusal('BAD_BODY', 'expiresAt: that time has passed');
    const token = newToken();
    const info: TokenInfo = {
      id: `tok_${randomBytes(9).toString('hex')}`,
      ...request,
      createdAt: new Date().toISOString(),
    };
    await this.state
      .insertInto('tokens')
      .values({ id: info.id, hash: sha256(token), details: JSON.stringify(info) })
      .execute();
    return { ...info, token };
  }

  async list(): Promise<TokenInfo[]> {
    const rows = await this.state.selectFrom('tokens').select('details').execute();
    return rows
      .map(({ details }) => JSON.parse(details) as TokenInfo)
      .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  /** False if there is no such token. */
  async delete(id: string): Promise<boolean> {
    if (!/^\w+$/.test(id)) return false;
    return (await this.state.deleteFrom('tokens').where('id', '=', id).executeTakeFirst()).numDeletedRows > 0;
  }
}

export const hasExpired = (expiresAt?: string): boolean =>
  expiresAt !== undefined && Date.parse(expiresAt) <= Date.now();
