import { readdirSync, writeFileSync } from 'node:fs';
import { keyPair } from '#key-pair';
import { tempDir, tempFile } from '../../../../test/support/processes.js';
import { pemOf } from '../../../../test/support/rotation.js';
import { loadConfig } from './config.js';
import { runKeyCommand } from './key-command.js';
import { dropSigningKey, firstSigningKey, loadSigningKeys, storeSigningKey } from './signing-keys.js';

const [a, b] = [keyPair(), keyPair()];
const idsOf = (keys) => keys.map(({ publicKey }) => Buffer.from(publicKey).toString('hex')).sort();
const configOf = (env = {}) => loadConfig({ LEDGER_DATA_DIR: tempDir(), ...env });

test('the folder gets its first key only when a log begins, and never loses its last', async () => {
  const config = configOf();
  await expect(loadSigningKeys(config)).rejects.toThrow('signing-key.pem is missing');
  const first = await firstSigningKey(config);
  for (const key of [first, b, b]) expect(await storeSigningKey(config, key)).toBe(true);
  expect(readdirSync(config.dataDir)).toHaveLength(2);
  await expect(firstSigningKey(config)).rejects.toThrow('a log begins with one key, and there are 2');

  await Promise.all([1, 2, 3].map(() => dropSigningKey(config, first.publicKey)));
  expect(await dropSigningKey(config, b.publicKey)).toBe(false);
  expect(idsOf([await firstSigningKey(config)])).toEqual(idsOf([b]));
});

test.each([
  ['LEDGER_SIGNING_KEY_FILE', (file) => file],
  ['LEDGER_SIGNING_KEY_COMMAND', (file) => `cat '${file}' | cat`],
])('%s is read anew, may give several keys, and puts none in the folder', async (variable, valueOf) => {
  const file = tempFile(pemOf(a));
  const config = configOf({ [variable]: valueOf(file) });
  expect(idsOf([await firstSigningKey(config)])).toEqual(idsOf([a]));
  writeFileSync(file, pemOf(a, b, a));
  expect(idsOf(await loadSigningKeys(config))).toEqual(idsOf([a, b]));
  expect(await storeSigningKey(config, keyPair())).toBe(false);
  expect(readdirSync(config.dataDir)).toEqual([]);
});

test.each([
  ['echo SECRET; echo SECRET >&2; exit 3', 'the command exited with 3'],
  ['SECRET-program-that-is-absent', 'a program was not found'],
  ['echo SECRET; kill -TERM $$', 'was ended by SIGTERM'],
  ['echo SECRET', 'it holds no key'],
  ['printf -- "-----BEGIN PRIVATE KEY-----\\nSECRET\\n-----END PRIVATE KEY-----"', 'is damaged'],
  ['cat # SECRET', 'it is empty'],
  ['yes SECRET', 'printed more than 65536 bytes'],
])('the command `%s` fails with its cause, and is not quoted', async (command, cause) => {
  const error = await loadSigningKeys(configOf({ LEDGER_SIGNING_KEY_COMMAND: command })).catch(
    (thrown) => thrown,
  );
  expect(error.message).toMatch(/^LEDGER_SIGNING_KEY_COMMAND: /);
  expect(error.message).toContain(cause);
  expect(error.message).not.toContain('SECRET');
});

test('a command that hangs is ended, with what it has started', async () => {
  const pipe = `${tempDir()}/pipe`;
  await runKeyCommand(`mkfifo ${pipe}`);
  // A reader of the pipe gets to its end only when the writer has ended.
  const reading = runKeyCommand(`cat ${pipe}`);
  const limits = { milliseconds: 1000, bytes: 100 };
  await expect(runKeyCommand(`sleep 600 > ${pipe} & wait`, limits)).rejects.toThrow('did not end in 1 s');
  await expect(reading).resolves.toHaveLength(0);
});

test('a file and a command together are refused', () => {
  const env = { LEDGER_SIGNING_KEY_FILE: tempFile(pemOf(a)), LEDGER_SIGNING_KEY_COMMAND: 'true' };
  expect(() => loadConfig(env)).toThrow('set either this or LEDGER_SIGNING_KEY_FILE');
});
