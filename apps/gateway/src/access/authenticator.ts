import { hash, randomBytes } from 'node:crypto';
import type { AuthenticateConfig } from './config.js';
import { Jwts } from './jwts.js';

const SALT = randomBytes(32).toString('hex');

/** Secrets are compared by a hash that the caller cannot work out, so the time that it takes says nothing about them. */
export const fingerprintOf = (secret: string): string => hash('sha256', SALT + secret, 'base64');

export const bearerOf = (authorization = ''): string | undefined =>
  /^Bearer +(\S+)$/i.exec(authorization)?.[1];

/** Says which agent is calling. */
export class Authenticator {
  private readonly agents: Map<string, string>;
  private readonly jwts?: Jwts;

  /** `onJwtRefused` is told why, for the operator. The caller is not. */
  constructor({ apiKeys = {}, jwt }: Partial<AuthenticateConfig> = {}, onJwtRefused?: (why: string) => void) {
    this.agents = new Map(Object.entries(apiKeys).map(([key, agent]) => [fingerprintOf(key), agent]));
    this.jwts = jwt && new Jwts(jwt, onJwtRefused);
  }

  /** Nothing, if the `Authorization` header proves nobody. It throws an outage if a JWT's issuer cannot be asked for its keys. */
  async agentOf(authorization?: string): Promise<string | undefined> {
    const token = bearerOf(authorization);
    if (token === undefined) return undefined;
    return this.agents.get(fingerprintOf(token)) ?? (await this.jwts?.agentOf(token));
  }
}
