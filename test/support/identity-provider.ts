import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { atEnd } from './processes.js';

// It warns of Node.js 20 as it loads. What these tests use of it works there.
const { warn } = console;
console.warn = () => undefined;
const { Provider } = await import('oidc-provider');
console.warn = warn;

export const CLIENT = 'hacp-ledger-clients';
const DEVICE_GRANT = 'urn:ietf:params:oauth:grant-type:device_code';

async function newKey() {
  const { privateKey } = await generateKeyPair('ES256', { extractable: true });
  return { ...(await exportJWK(privateKey)), kid: randomUUID(), alg: 'ES256' };
}

const page = (body) => `<!doctype html><html lang="en"><title>Provider</title>${body}</html>`;

/**
 * A real `oidc-provider` on loopback, with one public client. `people` gives each subject's claims. Its own pages load
 * a font from the internet, so each is replaced by a bare one.
 */
export async function openProvider(people) {
  const server = createServer((request, response) => {
    provider.requests.push(new URL(request.url, url).pathname);
    if (provider.intercept?.(request, response)) return;
    if (provider.isDown) return void request.socket.destroy();
    if (request.url.startsWith('/interaction/')) return void interact(request, response);
    handle(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  let [keys, redirectUris] = [[await newKey()], ['https://console.invalid/']];
  let oidc, handle;

  /** The provider reads its keys and clients once, so a change makes a new one. */
  function restart() {
    oidc = new Provider(url, {
      jwks: { keys },
      cookies: { keys: ['a key for the cookies of tests'] },
      adapter,
      clients: [
        {
          client_id: CLIENT,
          token_endpoint_auth_method: 'none',
          id_token_signed_response_alg: 'ES256',
          grant_types: ['authorization_code', 'refresh_token', DEVICE_GRANT],
          redirect_uris: redirectUris,
        },
      ],
      findAccount: (_, accountId) => people[accountId] && { accountId, claims: () => ({ sub: accountId }) },
      extraTokenClaims: (_, { accountId }) => people[accountId],
      formats: {
        customizers: {
          jwt: (_, __, { payload }) =>
            void (provider.extraAudience && (payload.aud = [payload.aud, provider.extraAudience])),
        },
      },
      issueRefreshToken: () => provider.givesRefreshTokens,
      clientBasedCORS: () => true,
      renderError: (context, { error }) => void (context.body = page(error)),
      ttl: {
        AccessToken: () => provider.tokenSeconds,
        ...Object.fromEntries(
          ['DeviceCode', 'Grant', 'IdToken', 'Interaction', 'RefreshToken', 'Session'].map((name) => [
            name,
            3600,
          ]),
        ),
      },
      features: {
        devInteractions: { enabled: false },
        revocation: { enabled: true, allowedPolicy: () => true },
        deviceFlow: {
          enabled: true,
          userCodeInputSource: (context, form) => void (context.body = page(form)),
          userCodeConfirmSource: (context, form) => void (context.body = page(form)),
          successSource: (context) => void (context.body = page('Done')),
        },
        resourceIndicators: {
          getResourceServerInfo: (_, resource) => ({
            scope: 'ledger',
            audience: provider.fixedAudience ?? resource,
            accessTokenFormat: provider.tokenFormat,
            jwt: { sign: { alg: 'ES256' } },
          }),
        },
      },
    });
    // A client waits 5 s between polls unless it is told otherwise, which this provider cannot be set to do.
    oidc.use(async (context, next) => {
      await next();
      if (context.body?.device_code)
        context.body = { ...context.body, interval: 0.1, ...provider.deviceAnswer };
    });
    handle = oidc.callback();
  }

  /** What the provider has issued outlasts a restart. */
  const stored = new Map();
  function adapter(model) {
    const findBy = (member) => async (value) =>
      [...stored].find(([key, item]) => key.startsWith(`${model} `) && item[member] === value)?.[1];
    return {
      upsert: async (id, item) => void stored.set(`${model} ${id}`, item),
      find: async (id) => stored.get(`${model} ${id}`),
      findByUid: findBy('uid'),
      findByUserCode: findBy('userCode'),
      consume: async (id) => void (stored.get(`${model} ${id}`).consumed = true),
      destroy: async (id) => void stored.delete(`${model} ${id}`),
      revokeByGrantId: async (grantId) =>
        stored.forEach((item, key) => item.grantId === grantId && stored.delete(key)),
    };
  }

  /** Asks for a name. Whoever gives an unknown one has declined. */
  async function interact(request, response) {
    if (request.method === 'GET')
      return response
        .setHeader('content-type', 'text/html')
        .end(page('<form method="post"><label>Name <input name="name"></label></form>'));
    const accountId = new URLSearchParams(await text(request)).get('name');
    if (!people[accountId])
      return oidc.interactionFinished(request, response, {
        error: 'access_denied',
        error_description: accountId,
      });
    const { params } = await oidc.interactionDetails(request, response);
    const grant = new oidc.Grant({ accountId, clientId: CLIENT });
    grant.addOIDCScope(params.scope);
    if (params.resource) grant.addResourceScope(params.resource, 'ledger');
    await oidc.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const defaults = { isDown: false, tokenSeconds: 600, tokenFormat: 'jwt', givesRefreshTokens: true };
  const provider = {
    url,
    ...defaults,
    /** The paths that it was asked for. */
    requests: [],
    reset() {
      Object.assign(provider, defaults, {
        requests: [],
        fixedAudience: undefined,
        extraAudience: undefined,
        deviceAnswer: undefined,
        intercept: undefined,
      });
    },
    allowRedirectTo: (...uris) => ((redirectUris = uris), restart()),
    /** From now on it signs with a new key. */
    async rotateKey({ keepOld }) {
      keys = [await newKey(), ...(keepOld ? keys : [])];
      restart();
    },
    /** An access token that the provider itself has issued. */
    async tokenFor(accountId, audience) {
      const resourceServer = new oidc.ResourceServer(audience, {
        audience,
        accessTokenFormat: 'jwt',
        jwt: { sign: { alg: 'ES256' } },
      });
      return new oidc.AccessToken({
        accountId,
        client: await oidc.Client.find(CLIENT),
        resourceServer,
      }).save();
    },
    async idTokenFor(sub) {
      const token = new oidc.IdToken({}, { client: await oidc.Client.find(CLIENT) });
      for (const [name, value] of Object.entries({ sub, ...people[sub] })) token.set(name, value);
      return token.issue({ use: 'idtoken' });
    },
    /** Any claims under its key, for tokens that it would not issue. */
    sign: (claims, header = {}, key = keys[0]) =>
      new SignJWT(claims)
        .setProtectedHeader({ alg: 'ES256', typ: 'at+jwt', kid: keys[0].kid, ...header })
        .sign(key),
    /** Does what a person does at the device flow's page: submits each form, and gives this name when asked. */
    async answer(address, name) {
      const cookies = new Map();
      for (let body; ;) {
        const cookie = [...cookies].map((pair) => pair.join('=')).join('; ');
        const response = await fetch(address, {
          method: body ? 'POST' : 'GET',
          body,
          headers: { cookie },
          redirect: 'manual',
        });
        for (const line of response.headers.getSetCookie()) cookies.set(...line.split(';')[0].split('='));
        const [html, location] = [await response.text(), response.headers.get('location')];
        if (!location && (!html.includes('<form') || html.includes('type="text"'))) return;
        address = new URL(location ?? /action="([^"]+)"/.exec(html)?.[1] ?? '', address);
        const fields = [...html.matchAll(/name="(\w+)" value="([^"]*)"/g)].map((match) => match.slice(1));
        body = location ? undefined : new URLSearchParams([...fields, ['name', name]]);
      }
    },
  };
  restart();
  return provider;
}
