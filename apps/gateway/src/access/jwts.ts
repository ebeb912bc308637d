import { createRemoteJWKSet, errors, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { z } from 'zod';
import { Unavailable } from '#api';
import { CLOCK_SKEW_MS } from '#hacp';
import { KeysUrl, type JwtConfig } from './config.js';

const FETCH_MS = 5000;
/** After a failure the issuer is left alone for this long, however many calls arrive. */
const RETRY_MS = 1000;

/** Checks JWTs against their issuer's published keys. */
export class Jwts {
  private keySet?: Promise<JWTVerifyGetKey>;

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
      return await (
        await (this.keySet ??= this.openKeySet())
      )(header, token);
    } catch (error) {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys)
        throw error;
      throw new Unavailable(
        'VERIFICATION_UNAVAILABLE',
        `cannot get the keys of the JWTs' issuer: ${(error as Error).message}`,
      );
    }
  };

  private async openKeySet(): Promise<JWTVerifyGetKey> {
    try {
      const url = this.config.jwksUrl ?? (await discoverKeys(this.config.issuer));
      return createRemoteJWKSet(new URL(url), { timeoutDuration: FETCH_MS });
    } catch (error) {
      setTimeout(() => (this.keySet = undefined), RETRY_MS).unref();
      throw error;
    }
  }
}

/** OpenID Connect Discovery 1.0, section 4. */
async function discoverKeys(issuer: string): Promise<string> {
  const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  const response = await fetch(url, { redirect: 'error', signal: AbortSignal.timeout(FETCH_MS) });
  const Discovery = z.object({ issuer: z.literal(issuer), jwks_uri: KeysUrl });
  const { data } = Discovery.safeParse(await response.json().catch(() => undefined));
  if (!data) throw new Error(`${url} does not name that issuer and an https jwks_uri`);
  return data.jwks_uri;
}
