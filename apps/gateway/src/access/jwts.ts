import { Unavailable } from '#api';
import { IssuerKeys, verifyJwt } from '#jwt';
import type { JwtConfig } from './config.js';

const KEYS_MAX_AGE_MS = 10 * 60_000;

/** Checks JWTs against their issuer's published keys. */
export class Jwts {
  private readonly keys: IssuerKeys;

  constructor(
    private readonly config: JwtConfig,
    private readonly onRefused?: (why: string) => void,
  ) {
    this.keys = new IssuerKeys({ ...config, maxAgeMs: KEYS_MAX_AGE_MS });
  }

  async agentOf(token: string): Promise<string | undefined> {
    try {
      const agent = (await verifyJwt(token, this.keys, this.config)).payload[this.config.claim];
      if (typeof agent === 'string' && agent !== '') return agent;
      this.onRefused?.(`the token has no text in its claim ${this.config.claim}`);
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      this.onRefused?.((error as Error).message);
    }
    return undefined;
  }
}
