import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { equalBytes } from '#bytes';
import { KeyFileError, privateKeysIn } from '#key-file';
import { keyPair, type KeyPair } from '#key-pair';
import { badSetting, type Config } from './config.js';
import { runKeyCommand } from './key-command.js';
import { inClear, isWrapped, unwrap, wrap } from './kms/index.js';
import { createFile, filesIn, readIfPresent, removeFile } from '#secret-files';

export const signingKeyPath = (config: Config): string => join(config.dataDir, 'signing-key.pem');

/** The first key is in `signing-key.pem`, and each later one in a file that is named after it. */
export const isSigningKeyFile = (name: string): boolean => /^signing-key(-[0-9a-f]{16})?\.pem$/.test(name);

export const hasSigningKeyFiles = (config: Config): boolean =>
  filesIn(config.dataDir, isSigningKeyFile).length > 0;

/** The setting to name when the key is at fault. */
export const signingKeySetting = (config: Config): 'signingKeyCommand' | 'signingKeyFile' =>
  config.signingKeyCommand === undefined ? 'signingKeyFile' : 'signingKeyCommand';

const isSupplied = (config: Config): boolean =>
  (config.signingKeyCommand ?? config.signingKeyFile) !== undefined;

/**
 * Every private key that this replica can get, read anew: from the command or the file that the settings name, or
 * else from the data folder. There is at least one. It may take seconds, and fails while a secret manager is down.
 */
export async function loadSigningKeys(config: Config): Promise<KeyPair[]> {
  const keys = isSupplied(config)
    ? await suppliedKeys(config)
    : (await keysInFolder(config)).flatMap(({ keys }) => keys);
  if (keys.length === 0) {
    const why = `not set, and ${signingKeyPath(config)} is missing; this log needs its own key`;
    throw badSetting('signingKeyFile', why);
  }
  return [...new Map(keys.map((key) => [idOf(key), key])).values()];
}

/** The key to begin a log with. Only here is a key made, since any other than its own is of no use to a log. */
export async function firstSigningKey(config: Config): Promise<KeyPair> {
  if (!isSupplied(config) && !hasSigningKeyFiles(config))
    createFile(signingKeyPath(config), await keyFileOf(config, [keyPair()]));
  const [key, ...more] = await loadSigningKeys(config);
  if (key && more.length === 0) return key;
  throw badSetting(signingKeySetting(config), `a log begins with one key, and there are ${more.length + 1}`);
}

/** Adds a key to the data folder, durably. False if the keys come from a file or a command, which the operator keeps. */
export async function storeSigningKey(config: Config, key: KeyPair): Promise<boolean> {
  if (isSupplied(config)) return false;
  if (!(await keysInFolder(config)).some(({ keys }) => keys.some((held) => idOf(held) === idOf(key))))
    createFile(join(config.dataDir, `signing-key-${idOf(key)}.pem`), await keyFileOf(config, [key]));
  return true;
}

/**
 * Removes a key from the data folder, unless it is the last. False if nothing was removed. No file is renamed, so a name
 * always stands for one key, and processes that share the folder cannot remove or overwrite another by mistake.
 */
export async function dropSigningKey(config: Config, publicKey: Uint8Array): Promise<boolean> {
  if (isSupplied(config)) return false;
  const files = await keysInFolder(config);
  const dropped = files.filter(({ keys }) => keys.every((key) => equalBytes(key.publicKey, publicKey)));
  if (dropped.length === files.length) return false;
  for (const { file } of dropped) removeFile(file);
  return dropped.length > 0;
}

/** The content of a file that holds these keys: PEM, wrapped under `LEDGER_KMS`. */
export async function keyFileOf(config: Config, keys: readonly KeyPair[]): Promise<Buffer> {
  const pems = keys.map(({ privateKey }) => privateKey.export({ type: 'pkcs8', format: 'pem' }));
  return Buffer.concat(await Promise.all(pems.map((pem) => wrap(config, 'signing key', Buffer.from(pem)))));
}

/** The keys in a file or a command's output, wrapped or not. It throws a `KeyFileError` if there is none. */
export async function signingKeysIn(config: Config, content: Buffer, where: string): Promise<KeyPair[]> {
  const clear = await unwrap(config, 'signing key', content, where);
  return privateKeysIn(clear, config.signingKeyPassphrase).map((key) => keyPair(key));
}

async function suppliedKeys(config: Config): Promise<KeyPair[]> {
  const { signingKeyCommand: command, signingKeyFile: text = '', signingKeyFilePath: path } = config;
  if (command !== undefined) return keysIn(config, await runKeyCommand(command), "the key command's output");
  // A pipe, as from `<(…)`, can be read only once.
  const isRegular = path !== undefined && statSync(path, { throwIfNoEntry: false })?.isFile();
  return keysIn(config, isRegular ? readFileSync(path) : Buffer.from(text), path ?? 'the key file');
}

async function keysInFolder(config: Config): Promise<{ file: string; keys: KeyPair[] }[]> {
  const found = [];
  for (const file of filesIn(config.dataDir, isSigningKeyFile)) {
    const content = readIfPresent(file);
    if (content && config.kms && !isWrapped(content)) throw inClear(file);
    if (content) found.push({ file, keys: await keysIn(config, content, file) });
  }
  return found;
}

async function keysIn(config: Config, content: Buffer, where: string): Promise<KeyPair[]> {
  try {
    return await signingKeysIn(config, content, where);
  } catch (error) {
    if (!(error instanceof KeyFileError)) throw error;
    const which = isSupplied(config) ? where : `not set, and ${where}`;
    const cure = error.code === 'PASSPHRASE_NEEDED' ? ' in LEDGER_SIGNING_KEY_PASSPHRASE' : '';
    throw badSetting(
      signingKeySetting(config),
      `${which} is not an Ed25519 private key in PEM form that can be used: ${error.message}${cure}`,
    );
  }
}

const idOf = ({ publicKey }: KeyPair): string =>
  createHash('sha256').update(publicKey).digest('hex').slice(0, 16);
