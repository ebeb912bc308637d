import { createPrivateKey } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '#ledger';
import { openState } from '#storage';
import { openSecrets, readAdminToken } from '../../apps/ledger/src/config/secrets.js';
import { loadSigningKeys } from '../../apps/ledger/src/config/signing-keys.js';
import { required } from './postgres.js';
import { launch, tempDir } from './processes.js';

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

/** Every byte of the data folder, write-ahead logs and free pages included, and a dump of the database if there is one. */
export async function storedBytes({ LEDGER_DATA_DIR: folder, LEDGER_EVENT_STORE_URL: url }) {
  // Closing a SQLite file would drop this process's locks on it, so another process makes the copy.
  const copy = join(tempDir(), 'copy');
  expect((await launch('cp', ['-R', folder, copy]).done).code).toBe(0);
  const dump = url
    ? await launch(join(required('TEST_POSTGRES_BIN'), 'pg_dump'), [url]).done
    : { code: 0, stdout: '' };
  expect(dump.code).toBe(0);
  return Buffer.concat([
    ...readdirSync(copy).map((name) => readFileSync(join(copy, name))),
    Buffer.from(dump.stdout),
  ]);
}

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
