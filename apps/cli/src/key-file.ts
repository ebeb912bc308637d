import type { Command } from 'commander';
import { Refusal } from '#hacp';
import { identityIn, type Identity } from '#identity';
import { KeyFileError } from '#key-file';
import type { KeyRecord } from '#rules';
import { about, readBytes } from './input.js';
import { wrongCall } from './output.js';

export { defaultKeyId, identityOf, jsonIn, type Identity } from '#identity';

export interface KeyFileOptions {
  keyFile?: string;
  keyId?: string;
  controller?: string;
}

export const withKeyFile = (command: Command): Command =>
  command
    .option(
      '--key-file <file>',
      'the private key that signs: from keygen, openssl or ssh-keygen, or a JWK. If it is encrypted, set LEDGER_KEY_PASSPHRASE',
    )
    .option('--key-id <verification-method>', "the key's id, if the file does not name it")
    .option('--controller <identity>', 'whose key it is, if the file does not say');

export const publicPartOf = ({ verificationMethod, controller, publicKeyJwk }: Identity): KeyRecord => ({
  verificationMethod,
  controller,
  publicKeyJwk,
});

export async function loadIdentity({ keyFile, keyId, controller }: KeyFileOptions): Promise<Identity> {
  if (!keyFile) throw wrongCall('give the key that signs, with --key-file');
  const bytes = await readBytes(keyFile);
  const identity = about(keyFile, () => {
    try {
      return identityIn(bytes, { controller, keyId, passphrase: process.env.LEDGER_KEY_PASSPHRASE });
    } catch (error) {
      if (!(error instanceof KeyFileError && error.code === 'PASSPHRASE_NEEDED')) throw error;
      throw new Refusal(error.code, `${error.message} in LEDGER_KEY_PASSPHRASE`);
    }
  });
  if (identity) return identity;
  throw wrongCall(`${keyFile} does not say whose key it is: add --controller, and perhaps --key-id`);
}

/** A short id such as 2026-01 is unique only among its owner's keys. This makes it a fragment of the owner's id. */
export const qualified = (kid: string, controller: string): string =>
  /^[a-z][a-z\d+.-]*:\S|.#/i.test(kid) ? kid : `${controller}#${kid.replace(/^#/, '')}`;
