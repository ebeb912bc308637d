import { randomBytes } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { loadConfig, readAdminToken, startLedger } from '#ledger';
import { ask } from './coop.js';
import { openEndpoint } from './endpoint.js';
import { ADMIN, handleOf } from './ledger.js';
import { atEnd } from './processes.js';

const QUIET = {
  LEDGER_PORT: '0',
  LEDGER_WORKERS: '1',
  LEDGER_LOG_LEVEL: 'silent',
  LEDGER_WEBHOOK_ALLOW: '127.0.0.1',
};

/** Runs a ledger in this process. With `ownToken`, it makes or reads the admin token of its folder. */
export async function run(env, { ownToken = false } = {}) {
  const config = loadConfig({ ...QUIET, ...(!ownToken && { LEDGER_ADMIN_TOKEN: ADMIN }), ...env });
  const server = await startLedger(config);
  let closed;
  const close = () => (closed ??= server.close());
  atEnd(close);
  return { ...handleOf(server), close, adminToken: await readAdminToken(config) };
}

/** Gives a ledger a Co-Op session and a webhook. The function that it returns checks that some ledger can still use both. */
export async function useSecrets({ client }) {
  const name = randomBytes(16).toString('hex');
  const endpoint = await openEndpoint();
  const entry = ask(name);
  const { index } = await client.recordCoop(name, entry);
  const url = endpoint.url.replace('//', `//user:${randomBytes(16).toString('hex')}@`);
  const { id } = await client.webhooks.create({ url, events: ['revocation'] });
  const { secret } = await client.webhooks.rotate(id);

  return async function expectUsable({ client: later }) {
    // Only the same key finds the repeat, and only the same key decrypts the question.
    expect(await later.recordCoop(name, entry)).toMatchObject({ index });
    expect(JSON.stringify(await later.interactions({ session: name }))).toContain(`why ${name}`);
    expect((await later.webhooks.test(id)).error).toBeUndefined();
    const { body, headers } = endpoint.requests.at(-1);
    new Webhook(secret).verify(body, headers);
  };
}
