import { createRemoteJWKSet, customFetch, errors, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { z } from 'zod';
import { Unavailable } from '#api';
import { CLOCK_SKEW_MS } from '#hacp';
import { shared } from '#service';
import { KeysUrl, type JwtConfig } from './config.js';

const FETCH_MS = 5000;
const RETRY_MS = 1000;

/** Checks JWTs against their issuer's published keys. */
export class Jwts {
  private keySet?: JWTVerifyGetKey;
  private readonly askedAt = new Map<string, number>();

  constructor(private readonly config: JwtConfig) {}

  async agentOf(token: string): Promise<string | undefined> {
    const { issuer, audience, claim, algorithms } = this.config;
    const checks = {
      issuer,
      audience,
      algorithms,
      requiredClaims: ['exp'],
      clockTolerance: CLOCK_SKEW_MS / 1000,
    };
    try {
      const agent = (await jwtVerify(token, this.keyFor, checks)).payload[claim];
      return typeof agent === 'string' && agent !== '' ? agent : undefined;
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      return undefined;
    }
  }

  private readonly keyFor: JWTVerifyGetKey = async (header, token) => {
    try {
      this.keySet ??= await this.openKeySet();
      return await this.keySet(header, token);
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys)
        throw error;
      throw new Unavailable(
        'VERIFICATION_UNAVAILABLE',
        `cannot get the keys of the JWTs' issuer: ${(error as Error).message}`,
      );
    }
  };

  private readonly openKeySet = shared(async () => {
    const { issuer, jwksUrl } = this.config;
    const url = new URL(jwksUrl ?? (await this.discoverKeys(issuer)));
    return createRemoteJWKSet(url, { [customFetch]: this.ask });
  });

  /** OpenID Connect Discovery 1.0, section 4. */
  private async discoverKeys(issuer: string): Promise<string> {
    const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
    const Discovery = z.object({ issuer: z.literal(issuer), jwks_uri: KeysUrl });
    const { data } = Discovery.safeParse(await (await this.ask(url)).json().catch(() => undefined));
    if (!data) throw new Error(`${url} does not name that issuer and an https jwks_uri`);
    return data.jwks_uri;
  }

  /** Anyone can send a token, so that must not become a way to flood an issuer that is in trouble. */
  private readonly ask = async (url: string): Promise<Response> => {
    if (performance.now() < (this.askedAt.get(url) ?? -Infinity) + RETRY_MS)
      throw new Error('it failed a moment ago');
    this.askedAt.set(url, performance.now());
    const response = await fetch(url, { redirect: 'error', signal: AbortSignal.timeout(FETCH_MS) });
    if (!response.ok) throw new Error(`${url} answered HTTP ${response.status}`);
    return response;
  };
}
