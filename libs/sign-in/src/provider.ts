import { decodeJwt } from 'jose/jwt/decode';
import * as oidc from 'openid-client';
import { ProviderUrl } from '#api';
import { whyUnreachable } from '#client';
import { request } from '#fetch';
import { isOutage, quote } from '#hacp';
import type { Credentials } from './credentials.js';
import { isInvalidGrant, providerUnreachable, refusalOf, signInEnded, signInFailed } from './errors.js';

const TIMEOUT_SECONDS = 10;
/** A token is replaced this long before it expires, or half way through a shorter life. */
const REFRESH_AHEAD_MS = 30_000;

export interface ProviderSettings {
  issuer: string;
  audience: string;
  clientId: string;
  /** Besides `openid`. */
  scope?: string;
  /** If given, the only other audiences that a token may have. Whoever is sent the token can use it at each of them. */
  otherAudiences?: string[];
}

/** What a browser keeps while it is at the provider. */
export interface PendingCodeFlow {
  state: string;
  nonce: string;
  verifier: string;
}

/** A public client at an identity provider. It gives out only access tokens that are meant for its audience. */
export class Provider {
  private configuration?: oidc.Configuration;

  constructor(private readonly settings: ProviderSettings) {}

  /** The code flow with PKCE (RFC 7636). Send the browser to `url`, and keep `pending`. */
  beginCodeFlow(redirectUri: string): Promise<{ url: URL; pending: PendingCodeFlow }> {
    return this.ask(async (configuration) => {
      const pending = {
        state: oidc.randomState(),
        nonce: oidc.randomNonce(),
        verifier: oidc.randomPKCECodeVerifier(),
      };
      const url = oidc.buildAuthorizationUrl(configuration, {
        ...this.wanted(),
        redirect_uri: redirectUri,
        state: pending.state,
        nonce: pending.nonce,
        code_challenge: await oidc.calculatePKCECodeChallenge(pending.verifier),
        code_challenge_method: 'S256',
      });
      return { url: secure(url.href), pending };
    });
  }

  /** `answer` is the address to which the provider has sent the browser back. */
  endCodeFlow(answer: URL, { state, nonce, verifier }: PendingCodeFlow): Promise<Credentials> {
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    return this.ask(async (configuration) =>
      this.credentialsOf(await oidc.authorizationCodeGrant(configuration, answer, checks, this.resource())),
    );
  }

  /** The device flow (RFC 8628). `show` tells the person where to go, and the flow ends once they have answered there. */
  deviceFlow(show: (page: URL, code: string) => void): Promise<Credentials> {
    return this.ask(async (configuration) => {
      const metadata = configuration.serverMetadata();
      if (!metadata.device_authorization_endpoint)
        throw signInFailed('the identity provider has no device flow');
      const offline = metadata.scopes_supported?.includes('offline_access') ?? true;
      const started = await oidc.initiateDeviceAuthorization(
        configuration,
        this.wanted(offline ? 'offline_access' : ''),
      );
      show(secure(started.verification_uri_complete ?? started.verification_uri), started.user_code);
      const signal = AbortSignal.timeout(Math.ceil(started.expires_in * 1000));
      for (;;) {
        try {
          return this.credentialsOf(
            await oidc.pollDeviceAuthorizationGrant(configuration, started, this.resource(), { signal }),
          );
        } catch (error) {
          if (signal.aborted) throw signInFailed('the code has expired');
          if (!isOutage(refusalOf(error))) throw error;
        }
      }
    });
  }

  /** New credentials. The old ones serve until they expire, if they cannot be replaced for now or at all. */
  async refresh(old: Credentials): Promise<Credentials> {
    const { refreshToken } = old;
    const isUsable = () => Date.now() < old.expiresAt;
    if (refreshToken === undefined) {
      if (isUsable()) return old;
      throw signInEnded('its token has expired');
    }
    try {
      return await this.ask(async (configuration) => {
        const tokens = await oidc
          .refreshTokenGrant(configuration, refreshToken, this.resource())
          .catch((error: unknown) => {
            throw isInvalidGrant(error) ? signInEnded('the identity provider no longer renews it') : error;
          });
        return this.credentialsOf(tokens, refreshToken);
      });
    } catch (error) {
      if (isOutage(refusalOf(error)) && isUsable()) return old;
      throw error;
    }
  }

  /** Ends the refresh token (RFC 7009). The access token works until it expires, since the ledger does not ask the provider. */
  async revoke({ refreshToken }: Credentials): Promise<void> {
    if (refreshToken === undefined) return;
    await this.ask(async (configuration) => {
      if (!configuration.serverMetadata().revocation_endpoint)
        throw signInFailed('the identity provider cannot revoke tokens');
      await oidc.tokenRevocation(configuration, refreshToken, { token_type_hint: 'refresh_token' });
    });
  }

  private async ask<T>(work: (configuration: oidc.Configuration) => Promise<T>): Promise<T> {
    try {
      return await work((this.configuration ??= await this.discover()));
    } catch (error) {
      throw refusalOf(error);
    }
  }

  private async discover(): Promise<oidc.Configuration> {
    const { issuer, clientId } = this.settings;
    const configuration = await oidc.discovery(secure(issuer), clientId, undefined, oidc.None(), {
      [oidc.customFetch]: fetchSecurely,
      timeout: TIMEOUT_SECONDS,
      // The library would refuse a provider on this machine too. `fetchSecurely` applies the rule in its place.
      execute: [oidc.allowInsecureRequests],
    });
    if (configuration.serverMetadata().issuer !== issuer)
      throw signInFailed(`the identity provider is not ${quote(issuer)}`);
    return configuration;
  }

  /** Providers differ in how they are told the audience, and each ignores the parameters that it does not know. */
  private wanted(moreScope = ''): Record<string, string> {
    const { audience, scope = '' } = this.settings;
    const scopes = new Set(`openid ${scope} ${moreScope}`.split(' ').filter(Boolean));
    return { scope: [...scopes].join(' '), audience, ...this.resource() };
  }

  /** RFC 8707, which allows only a URI. */
  private resource(): Record<string, string> {
    const { audience } = this.settings;
    return URL.canParse(audience) ? { resource: audience } : {};
  }

  /** A provider may ignore the audience that it was asked for, or add others for a scope. Such a token opens some other service. */
  private checkAudiences(given: string[]): void {
    const { audience, otherAudiences = given } = this.settings;
    const notUsed = (why: string) =>
      signInFailed(`the identity provider gave a token that is ${why}, so it is not used`);
    if (!given.includes(audience)) throw notUsed(`not for the audience ${quote(audience)}`);
    // Some providers add their own address for the person's profile to every token with the scope openid.
    const allowed = [audience, this.configuration?.serverMetadata().userinfo_endpoint, ...otherAudiences];
    const other = given.find((each) => !allowed.includes(each));
    if (other !== undefined)
      throw notUsed(`also for ${quote(String(other))}, which login was not given as an --audience`);
  }

  private credentialsOf(tokens: oidc.TokenEndpointResponse, earlierRefreshToken?: string): Credentials {
    const { access_token: accessToken, refresh_token: refreshToken = earlierRefreshToken } = tokens;
    const { aud, exp = 0 } = claimsOf(accessToken);
    this.checkAudiences([aud ?? []].flat());
    // The provider counts in whole seconds, so the token may end up to one sooner.
    const lifeMs =
      (tokens.expires_in === undefined ? exp * 1000 - Date.now() : tokens.expires_in * 1000) - 1000;
    const expiresAt = Date.now() + lifeMs;
    return {
      accessToken,
      refreshToken,
      expiresAt,
      refreshAt: expiresAt - Math.min(REFRESH_AHEAD_MS, lifeMs / 2),
    };
  }
}

function claimsOf(accessToken: string): ReturnType<typeof decodeJwt> {
  try {
    if (/^[\w.-]+$/.test(accessToken)) return decodeJwt(accessToken);
  } catch {
    // The refusal below says it.
  }
  throw signInFailed(
    'the identity provider gave an access token that is no JWT: set it to issue JWTs for this audience',
  );
}

function secure(url: string): URL {
  if (ProviderUrl.safeParse(url).success) return new URL(url);
  throw signInFailed(`the identity provider's address ${quote(url)} is neither https nor on this machine`);
}

const fetchSecurely: oidc.CustomFetch = async (address, options) => {
  const url = secure(address);
  const response = await request(url, options as RequestInit).catch((error: unknown) => {
    throw providerUnreachable(whyUnreachable(url, error));
  });
  if (response.status === 429 || response.status >= 500)
    throw providerUnreachable(`HTTP ${response.status} from ${url.origin}`);
  return response;
};
