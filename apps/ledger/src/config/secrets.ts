import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { KeyFileError, privateKeyIn } from '#key-file';
import { keyPair, type KeyPair } from '#key-pair';
import { badSetting, type Config } from './config.js';
import { createFile, readOrCreate } from './secret-files.js';
import { signingKeyFiles, signingKeyPath } from './signing-keys.js';

export const newToken = (): string => `hlt_${randomBytes(32).toString('base64url')}`;

export const adminTokenFile = (config: Config): string => join(config.dataDir, 'admin-token');

export { signingKeyPath };

export function loadAdminToken(config: Config): string {
  const token = config.adminToken ?? readOrCreate(adminTokenFile(config), () => `${newToken()}\n`).trim();
  if (token.length < 16)
    throw badSetting('adminToken', `not set, and ${adminTokenFile(config)} holds no usable token`);
  return token;
}

/** A key is made only for a log that has not begun: any other key than its own is of no use to one that has. */
export function loadSigningKey(config: Config, logExists: boolean): KeyPair {
  const file = signingKeyPath(config);
  if (config.signingKeyFile === undefined && logExists && !existsSync(file)) {
    throw badSetting(
      'signingKeyFile',
      `not set, and ${file} is missing; this log needs the key that it began with`,
    );
  }
  const generate = () => keyPair().privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  const pem = config.signingKeyFile ?? readOrCreate(file, generate);
  try {
    return keyPair(privateKeyIn(pem, config.signingKeyPassphrase));
  } catch (error) {
    if (!(error instanceof KeyFileError)) throw error;
    const which = config.signingKeyFile === undefined ? `not set, and ${file} is` : 'the file is';
    const cure = error.code === 'PASSPHRASE_NEEDED' ? ' in LEDGER_SIGNING_KEY_PASSPHRASE' : '';
    throw badSetting(
      'signingKeyFile',
      `${which} not an Ed25519 private key in PEM form that can be used: ${error.message}${cure}`,
    );
  }
}

/** Takes the files that the first start made along to another data folder. */
export function copySecrets(config: Config, to: string): void {
  for (const file of [...signingKeyFiles(config), adminTokenFile(config)].filter(existsSync))
    createFile(join(to, basename(file)), readFileSync(file, 'utf8'));
}
