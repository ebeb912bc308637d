import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { State } from '#storage';
import { badSetting, type Config } from './config.js';
import {
  inClear,
  isWrapped,
  needsKms,
  openStateCipher,
  unwrap,
  wrap,
  type Purpose,
  type StateCipher,
} from './kms/index.js';
import { createFile, DRAFT_SUFFIX, filesIn, readIfPresent } from '#secret-files';
import { isSigningKeyFile } from './signing-keys.js';

const ADMIN_TOKEN_FILE = 'admin-token';

/** Injects the admin token. */
export const ADMIN_TOKEN = Symbol('admin token');

export interface SecretFile {
  file: string;
  purpose: Purpose;
  content: Buffer;
}

export const newToken = (): string => `hlt_${randomBytes(32).toString('base64url')}`;

export const adminTokenFile = (config: Config): string => join(config.dataDir, ADMIN_TOKEN_FILE);

/** The admin token, which is made if there is none. */
export async function loadAdminToken(config: Config): Promise<string> {
  const file = adminTokenFile(config);
  if (config.adminToken === undefined && !existsSync(file))
    createFile(file, await wrap(config, 'admin token', Buffer.from(`${newToken()}\n`)));
  return readAdminToken(config);
}

/**
 * The admin token of the ledger that the settings name, unwrapped if need be.
 *
 * @example
 * const token = await readAdminToken(loadConfig(process.env));
 */
export async function readAdminToken(config: Config): Promise<string> {
  if (config.adminToken !== undefined) return config.adminToken;
  const file = adminTokenFile(config);
  const content = readIfPresent(file);
  if (!content) throw badSetting('adminToken', `not set, and ${file} is missing`);
  const token = (await unwrap(config, 'admin token', content, file)).toString().trim();
  if (token.length < 16) throw badSetting('adminToken', `not set, and ${file} holds no usable token`);
  return token;
}

const isSecretFile = (name: string): boolean => name === ADMIN_TOKEN_FILE || isSigningKeyFile(name);

/** The data folder's signing keys and admin token, as they are stored. */
export const secretFiles = ({ dataDir }: Config): SecretFile[] =>
  filesIn(dataDir, isSecretFile).flatMap((file) => {
    const content = readIfPresent(file);
    const purpose = basename(file) === ADMIN_TOKEN_FILE ? 'admin token' : 'signing key';
    return content ? [{ file, purpose, content }] : [];
  });

/** Copies of those files that a crash has left behind. */
export const secretDrafts = ({ dataDir }: Config): string[] =>
  filesIn(dataDir, (name) => DRAFT_SUFFIX.test(name) && isSecretFile(name.replace(DRAFT_SUFFIX, '')));

/**
 * Gives the cipher for the state's secrets, once it is sure that the folder and the state are both stored as
 * `LEDGER_KMS` says. `cure` is the command that would wrap them.
 */
export function openSecrets(state: State, config: Config, cure?: string): Promise<StateCipher> {
  for (const { file, content } of secretFiles(config)) {
    if (config.kms && !isWrapped(content)) throw inClear(file, cure);
    if (!config.kms && isWrapped(content)) throw needsKms(file, content);
  }
  return openStateCipher(state, config, cure);
}

/** Takes the secret files along to another data folder. Wrapped ones stay wrapped. */
export function copySecrets(config: Config, to: string): void {
  for (const { file, content } of secretFiles(config)) createFile(join(to, basename(file)), content);
}
