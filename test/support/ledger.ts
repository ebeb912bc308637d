import { LedgerClient, trustIn } from '#client';
import { verifyBundle } from '#evidence';
import { newDatabase } from './postgres.js';
import { BIN, cli, launch, tempDir } from './processes.js';

export const ADMIN = 'admin-token-for-tests';

/** The settings of a new, empty ledger. */
export const newPlace = async (backend = globalThis.BACKEND) => ({
  LEDGER_DATA_DIR: tempDir(),
  ...(backend === 'postgres' && { LEDGER_EVENT_STORE_URL: await newDatabase() }),
});

/** Runs `hacp-ledger serve` as a process of its own. */
export async function serve(env, bin = BIN) {
  env = { LEDGER_ADMIN_TOKEN: ADMIN, LEDGER_WORKERS: '1', LEDGER_PORT: '0', ...(env ?? (await newPlace())) };
  const server = launch(process.execPath, [bin, 'serve'], { env });
  const [, url, verifierKey] = await server.printed(/listening on (\S+)\n +verifier key +(\S+)\n/);
  return { ...server, env, ...handleOf({ url, verifierKey }) };
}

/** Ways to talk to a running ledger. */
export function handleOf({ url, verifierKey }) {
  // The client's usual 15 s would make a timed test of every large request on a busy machine.
  const client = new LedgerClient({ url, token: ADMIN, verifierKey, retries: 0, timeoutMs: 120_000 });

  async function http(
    path,
    {
      token = ADMIN,
      json,
      body = JSON.stringify(json),
      type = 'application/json',
      headers,
      method = body === undefined ? 'GET' : 'POST',
    } = {},
  ) {
    const sent = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body !== undefined && { 'content-type': type }),
      ...headers,
    };
    const response = await fetch(url + path, { method, body, headers: sent });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = /[/+]json/.test(response.headers.get('content-type') ?? '');
    return {
      status: response.status,
      headers: response.headers,
      bytes,
      text: bytes.toString(),
      json: isJson ? JSON.parse(bytes.toString()) : undefined,
    };
  }

  const bundle = async (query = {}, token = ADMIN) =>
    (await http(`/v1/bundles?${new URLSearchParams(query)}`, { token })).text;
  const verify = (text, options) => verifyBundle(once(Buffer.from(text)), trustIn(verifierKey), options);

  return {
    url,
    verifierKey,
    client,
    http,
    bundle,
    verify,
    cli: (args, options = {}) =>
      cli(args, { ...options, env: { LEDGER_URL: url, LEDGER_TOKEN: ADMIN, ...options.env } }),
    post: (record, token) => http('/v1/records', { json: record, token }),
    statusOf: async ({ id }, options) => (await client.status(id, options)).status,
    token: async (roles, parties) => (await client.createToken({ name: 'test', roles, parties })).token,
    size: async () => (await client.checkpoint()).size,
    register: (parties) => Promise.all(parties.map((party) => client.registerKey(party.key ?? party))),

    /** Registers the parties, then records each object, which must be new. */
    async load({ parties = [], chain = [] }, ...more) {
      await this.register(parties);
      const results = await client.recordLines([...chain, ...more].map((record) => JSON.stringify(record)));
      expect(results.filter(({ result }) => result !== 'recorded')).toEqual([]);
    },
  };
}

export const linesOf = (ndjson) =>
  ndjson
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

export async function* once(value) {
  yield value;
}
