import { createPrivateKey } from 'node:crypto';
import { loadConfig } from '#ledger';
import { openState } from '#storage';
import { openSecrets, readAdminToken } from '../../apps/ledger/src/config/secrets.js';
import { loadSigningKeys } from '../../apps/ledger/src/config/signing-keys.js';
import { storedBytes } from './stored-bytes.js';

export async function withState(env, use) {
  const state = await openState(loadConfig(env));
  return use(state).finally(() => state.destroy());
}

/** Every secret that a ledger holds, in clear, by name. */
export async function secretsOf(env) {
  const config = loadConfig(env);
  const secrets = { 'admin token': Buffer.from((await readAdminToken(config)).slice(4), 'base64url') };
  for (const [i, { privateKey }] of (await loadSigningKeys(config)).entries())
    secrets[`signing key ${i}`] = seedOf(privateKey);
  await withState(env, async (state) => {
    const cipher = await openSecrets(state, config);
    const rowsOf = (table) => state.selectFrom(table).selectAll().execute();
    for (const { session, secret } of (await rowsOf('coop_sessions')).map((row) => cipher.unwrapSession(row)))
      if (secret) secrets[`session ${session}`] = Buffer.from(secret);
    for (const { secret } of await rowsOf('pseudonym_key'))
      secrets['pseudonym key'] = Buffer.from(cipher.unwrap('the pseudonym key', secret));
    for (const { id, settings } of await rowsOf('webhooks')) {
      const { url, secrets: signing } = JSON.parse(cipher.unwrapSettings(id, settings));
      for (const [i, secret] of [signing.current, ...signing.old.map((old) => old.secret)].entries())
        secrets[`webhook ${id} ${i}`] = Buffer.from(secret.slice('whsec_'.length), 'base64');
      secrets[`webhook ${id} password`] = Buffer.from(new URL(url).password);
    }
  });
  return secrets;
}

export const seedOf = (key) =>
  Buffer.from((key.export ? key : createPrivateKey(key)).export({ format: 'jwk' }).d, 'base64url');

/** Everything that a ledger with these settings has stored. */
export const bytesAt = (env) => storedBytes(env.LEDGER_DATA_DIR, env.LEDGER_EVENT_STORE_URL);

/** A secret as raw bytes, in hex, and in both base64 alphabets at each of the three alignments; and each of those in hex. */
function encodingsOf(secret) {
  const texts = [secret.toString('hex'), secret.toString('hex').toUpperCase()];
  for (const skipped of [0, 1, 2])
    for (const alphabet of ['base64', 'base64url'])
      texts.push(secret.subarray(skipped, skipped + 18).toString(alphabet));
  return [secret, ...texts, ...texts.map((text) => Buffer.from(text).toString('hex'))];
}

/** The names of those secrets that occur in the bytes. */
export const foundIn = (bytes, secrets) =>
  Object.keys(secrets).filter((name) => encodingsOf(secrets[name]).some((needle) => bytes.includes(needle)));
