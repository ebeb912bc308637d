import {
  createLocalJWKSet,
  decodeJwt,
  errors,
  type CryptoKey,
  type JSONWebKeySet,
  type JWSHeaderParameters,
} from 'jose';
import { z } from 'zod';
import { ProviderUrl, Unavailable } from '#api';
import { CLOCK_SKEW_MS } from '#hacp';

const FETCH_MS = 5000;
/** Anyone can send a token, so that must not become a way to flood the issuer. It is asked at most this often. */
const COOLDOWN_MS = 3000;
/** For how long a key that the issuer has withdrawn goes on working. */
const REFRESH_MS = 5 * 60_000;

interface Options {
  issuer: string;
  /** Discovered from the issuer, unless given. */
  jwksUrl?: string;
  /** For how long after they were fetched the keys are used while the issuer cannot be asked. */
  maxAgeMs: number;
  request?: (url: URL, init: RequestInit) => Promise<Response>;
}

/** A cache of an issuer's public keys. That of `jose` neither outlasts an outage nor limits its retries during one. */
export class IssuerKeys {
  /** The issuer's discovery document, as it was last seen. */
  metadata?: Record<string, unknown>;
  /** Why the last fetch failed, if it did. */
  failure?: string;
  private keys?: { find: ReturnType<typeof createLocalJWKSet>; askedAt: number };
  private endedAt = -Infinity;
  private fetching?: Promise<void>;
  private connection?: AbortController;

  constructor(private readonly options: Options) {}

  /** Infinite until the first fetch has succeeded. */
  get ageMs(): number {
    return performance.now() - (this.keys?.askedAt ?? -Infinity);
  }

  async keyFor(header: JWSHeaderParameters, token: string): Promise<CryptoKey> {
    const refresh = this.refreshIfDue();
    // Once the issuer is known to be down, callers whose keys are cached do not wait for each new attempt.
    if (refresh && (this.failure === undefined || !this.usable())) await refresh;
    try {
      return await this.find(header);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      const retry = this.refresh();
      await retry;
      if (this.failure !== undefined) throw this.outage();
      if (!retry && !refresh && this.mayPredate(token))
        throw this.outage('the token names a key that was not among them a moment ago, so try again');
      return this.find(header);
    }
  }

  /** Gives the fetch that is then under way, if any. It never rejects: see `failure`. */
  refreshIfDue(): Promise<void> | undefined {
    return this.ageMs >= REFRESH_MS ? this.refresh() : undefined;
  }

  /** Gives up a fetch that is under way, which would hold up a shutdown. */
  close(): void {
    this.connection?.abort(new Error('shutting down'));
  }

  private refresh(): Promise<void> | undefined {
    if (this.fetching || performance.now() < this.endedAt + COOLDOWN_MS) return this.fetching;
    return (this.fetching = this.fetchKeys()
      .then(
        () => (this.failure = undefined),
        (error: Error) => (this.failure = error.message),
      )
      .then(() => {
        this.endedAt = performance.now();
        this.fetching = undefined;
      }));
  }

  private usable(): boolean {
    return this.ageMs < this.options.maxAgeMs;
  }

  private async find(header: JWSHeaderParameters): Promise<CryptoKey> {
    if (!this.keys || !this.usable()) throw this.outage();
    return this.keys.find(header);
  }

  /** Whether the cached keys may be older than the token, whose key could then be a new one. */
  private mayPredate(token: string): boolean {
    const { iat = 0 } = decodeJwt(token);
    return iat * 1000 + CLOCK_SKEW_MS > Date.now() - this.ageMs;
  }

  private outage(why = this.failure): Unavailable {
    return new Unavailable('VERIFICATION_UNAVAILABLE', `cannot get the keys of the JWTs' issuer: ${why}`);
  }

  private async fetchKeys(): Promise<void> {
    const askedAt = performance.now();
    const connection = (this.connection = new AbortController());
    const timer = setTimeout(() => connection.abort(new Error('no answer in time')), FETCH_MS);
    try {
      const url = this.options.jwksUrl ?? (await this.discover(connection.signal));
      const keySet = (await this.ask(url, connection.signal)) as JSONWebKeySet;
      this.keys = { find: createLocalJWKSet(keySet), askedAt };
    } finally {
      clearTimeout(timer);
    }
  }

  /** OpenID Connect Discovery 1.0, section 4. */
  private async discover(signal: AbortSignal): Promise<string> {
    const { issuer } = this.options;
    const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const Discovery = z.looseObject({ issuer: z.string(), jwks_uri: ProviderUrl });
    const { data } = Discovery.safeParse(await this.ask(url, signal));
    if (!data) throw new Error(`${url} does not name an issuer and an https jwks_uri`);
    if (data.issuer !== issuer)
      throw new Error(
        `${url} names the issuer ${data.issuer}, which must be set exactly so, and not ${issuer}`,
      );
    this.metadata = data;
    return data.jwks_uri;
  }

  private async ask(url: string, signal: AbortSignal): Promise<unknown> {
    const { request = fetch } = this.options;
    try {
      const response = await request(new URL(url), { redirect: 'manual', signal });
      const text = await response.text();
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return JSON.parse(text);
    } catch (error) {
      const { message, cause } = error as Error & { cause?: { code?: string } };
      throw new Error(
        `${url}: ${error instanceof SyntaxError ? 'the answer is not JSON' : (cause?.code ?? message)}`,
      );
    }
  }
}
