import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { equalBytes } from '#bytes';
import { KeyFileError, privateKeysIn } from '#key-file';
import { keyPair, type KeyPair } from '#key-pair';
import { badSetting, type Config } from './config.js';
import { runKeyCommand } from './key-command.js';
import { createFile, moveFile, removeFile } from './secret-files.js';

const KEY_FILE = /^signing-key(-[0-9a-f]{16})?\.pem$/;

export const signingKeyPath = (config: Config): string => join(config.dataDir, 'signing-key.pem');

/** The data folder's key files: `signing-key.pem`, and during a rotation one more for the new key. */
export const signingKeyFiles = ({ dataDir }: Config): string[] =>
  (existsSync(dataDir) ? readdirSync(dataDir) : [])
    .filter((name) => KEY_FILE.test(name))
    .map((name) => join(dataDir, name));

export const hasSigningKeyFiles = (config: Config): boolean => signingKeyFiles(config).length > 0;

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
    await writeKey(signingKeyPath(config), keyPair(), config);
  const [key, ...more] = await loadSigningKeys(config);
  if (key && more.length === 0) return key;
  throw badSetting(signingKeySetting(config), `a log begins with one key, and there are ${more.length + 1}`);
}

/** Adds a key to the data folder, durably. False if the keys come from a file or a command, which the operator keeps. */
export async function storeSigningKey(config: Config, key: KeyPair): Promise<boolean> {
  if (isSupplied(config)) return false;
  if (!(await keysInFolder(config)).some(({ keys }) => keys.some((held) => idOf(held) === idOf(key))))
    await writeKey(join(config.dataDir, `signing-key-${idOf(key)}.pem`), key, config);
  return true;
}

/** Removes a key from the data folder, unless it is the last. False if nothing was removed. */
export async function dropSigningKey(config: Config, publicKey: Uint8Array): Promise<boolean> {
  if (isSupplied(config)) return false;
  const files = await keysInFolder(config);
  const dropped = files.filter(({ keys }) => keys.every((key) => equalBytes(key.publicKey, publicKey)));
  const [kept, ...more] = files.filter((file) => !dropped.includes(file));
  if (!kept) return false;
  for (const { file } of dropped) removeFile(file);
  // A crash here leaves the key under its longer name, where it is found too.
  if (more.length === 0 && kept.file !== signingKeyPath(config)) moveFile(kept.file, signingKeyPath(config));
  return dropped.length > 0;
}

async function suppliedKeys(config: Config): Promise<KeyPair[]> {
  const { signingKeyCommand: command, signingKeyFile: text = '', signingKeyFilePath: path } = config;
  if (command !== undefined) return keysIn(await runKeyCommand(command), 'what it printed', config);
  // A pipe, as from `<(…)`, can be read only once.
  const isRegular = path !== undefined && statSync(path, { throwIfNoEntry: false })?.isFile();
  return keysIn(isRegular ? readFileSync(path) : text, 'the file', config);
}

async function keysInFolder(config: Config): Promise<{ file: string; keys: KeyPair[] }[]> {
  const texts = signingKeyFiles(config).map((file) => ({ file, text: readFileSync(file) }));
  return Promise.all(
    texts.map(async ({ file, text }) => ({ file, keys: await keysIn(text, `not set, and ${file}`, config) })),
  );
}

function keysIn(content: Uint8Array | string, which: string, config: Config): Promise<KeyPair[]> {
  try {
    return Promise.resolve(privateKeysIn(content, config.signingKeyPassphrase).map((key) => keyPair(key)));
  } catch (error) {
    if (!(error instanceof KeyFileError)) throw error;
    const cure = error.code === 'PASSPHRASE_NEEDED' ? ' in LEDGER_SIGNING_KEY_PASSPHRASE' : '';
    throw badSetting(
      signingKeySetting(config),
      `${which} is not an Ed25519 private key in PEM form that can be used: ${error.message}${cure}`,
    );
  }
}

function writeKey(file: string, { privateKey }: KeyPair, _config: Config): Promise<void> {
  return Promise.resolve(createFile(file, privateKey.export({ type: 'pkcs8', format: 'pem' }).toString()));
}

const idOf = ({ publicKey }: KeyPair): string =>
  createHash('sha256').update(publicKey).digest('hex').slice(0, 16);
