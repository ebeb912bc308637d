import type { OnModuleDestroy, OnModuleInit } from '@nestjs/common';
import type { Logger } from 'pino';
import type { SignInInfo } from '#api';
import { request } from '#fetch';
import { Refusal } from '#hacp';
import { IssuerKeys } from '#jwt';
import type { Caller } from '#service';
import { openAccessToken } from './access-token.js';
import { blockIdOf, type Blocks } from './blocks.js';
import type { Mapping } from './mapping-file.js';
import { applyMapping } from './mapping.js';
import type { Pseudonyms } from './pseudonyms.js';

/** For how long the provider's keys are used after it was last reached. */
const KEYS_MAX_AGE_MS = 60 * 60_000;
const CHECK_MS = 30_000;

/** Says whose an access token from the identity provider is, and what it may do. */
export class SignIn implements OnModuleInit, OnModuleDestroy {
  private readonly keys: IssuerKeys;
  private readonly startedAt = performance.now();
  private timer?: NodeJS.Timeout;

  constructor(
    readonly info: SignInInfo,
    readonly mapping: Mapping,
    private readonly pseudonyms: Pseudonyms,
    private readonly blocks: Blocks,
    private readonly logger: Logger,
  ) {
    this.keys = new IssuerKeys({ issuer: info.issuer, maxAgeMs: KEYS_MAX_AGE_MS, request });
  }

  /** The keys are kept fresh even while nobody signs in, so that an outage finds them so. Start-up does not wait for them. */
  onModuleInit(): void {
    if (this.mapping.rules.length === 0)
      this.logger.warn('LEDGER_OIDC_MAPPING gives no rule, so everyone who signs in is refused');
    const refresh = () =>
      void this.keys.refreshIfDue()?.then(() => {
        const { failure } = this.keys;
        if (failure !== undefined) this.logger.warn({ failure }, "cannot get the identity provider's keys");
      });
    refresh();
    this.timer = setInterval(refresh, CHECK_MS);
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
    this.keys.close();
  }

  async authenticate(token: string): Promise<Caller> {
    const claims = await openAccessToken(token, this.keys, this.info);
    const { roles, parties, identity } = applyMapping(this.mapping, claims);
    const tokenId = this.pseudonymOf(claims.sub);
    const identities = [identity, parties?.length === 1 ? parties[0] : undefined];
    const block = await this.blocks.firstOf([
      tokenId,
      ...identities.filter((id) => id !== undefined).map(blockIdOf),
    ]);
    if (block) throw new Refusal('UNAUTHENTICATED', `an admin has blocked this sign-in (${block})`);
    return { tokenId, roles, parties };
  }

  pseudonymOf(subject: string, issuer = this.info.issuer): string {
    return this.pseudonyms.of(issuer, subject);
  }

  /** Until the first fetch it counts from the start, so that an alert on it fires for a provider that was never reached. */
  get keysAgeSeconds(): number {
    return Math.min(this.keys.ageMs, performance.now() - this.startedAt) / 1000;
  }

  /** Where the console must be allowed to connect. It is limited to what may stand in a Content-Security-Policy. */
  get providerOrigins(): string[] {
    const { token_endpoint, revocation_endpoint } = this.keys.metadata ?? {};
    const origins = [this.info.issuer, token_endpoint, revocation_endpoint].map((url) =>
      typeof url === 'string' ? (URL.parse(url)?.origin ?? '') : '',
    );
    return [...new Set(origins.filter((origin) => /^https?:\/\/[\w.-]+(:\d+)?$/.test(origin)))];
  }
}
