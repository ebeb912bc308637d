import { existsSync, writeFileSync } from 'node:fs';
import type { Command } from 'commander';
import { keyPair } from '#key-pair';
import { identityOf, publicPartOf } from '../key-file.js';
import { JSON_OPTION, print, wrongCall, type OutputOptions } from '../output.js';

interface Options extends OutputOptions {
  out: string;
  keyId?: string;
  ledger?: boolean;
}

export function keygen(program: Command): void {
  program
    .command('keygen')
    .summary('make an Ed25519 key')
    .description('Make an Ed25519 key for a party: NAME.key.json, to keep, and NAME.pub.json, to register.')
    .argument('[identity]', 'whose key it is, such as did:web:acme.example:users:alice')
    .requiredOption('--out <name>', 'the name of the files, without their ending')
    .option('--key-id <verification-method>', "the key's id (default: IDENTITY#hacp-1)")
    .option(
      '--ledger',
      "make a ledger's signing key instead: NAME.pem, for LEDGER_SIGNING_KEY_FILE or rotate-key",
    )
    .option(...JSON_OPTION)
    .action((controller: string | undefined, options: Options) => {
      if (options.ledger) {
        const privateFile = `${options.out}.pem`;
        writeNew({ [privateFile]: keyPair().privateKey.export({ type: 'pkcs8', format: 'pem' }).toString() });
        return print(options, { privateFile }, `Wrote ${privateFile}. Keep it secret, and keep a copy.`);
      }
      if (!controller) throw wrongCall('say whose key it is: hacp-ledger keygen IDENTITY --out NAME');
      const { key, privateFile, publicFile, files } = newKeyFiles(controller, options.out, options.keyId);
      writeNew(files);
      print(
        options,
        { ...key, privateFile, publicFile },
        `Made ${key.verificationMethod}: keep ${privateFile} secret, register ${publicFile}`,
      );
    });
}

/** A new key for a party, and the text of its two files. */
export function newKeyFiles(controller: string, name: string, keyId?: string) {
  const pair = keyPair();
  const key = publicPartOf(identityOf(controller, keyId, pair));
  const [privateFile, publicFile] = [`${name}.key.json`, `${name}.pub.json`];
  const pretty = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
  const files = {
    [privateFile]: pretty({ ...key, privateKeyJwk: pair.privateKey.export({ format: 'jwk' }) }),
    [publicFile]: pretty(key),
  };
  return { key, privateFile, publicFile, files };
}

/** Writes all of the files or, if one exists, none. */
export function writeNew(files: Record<string, string>): void {
  const taken = Object.keys(files).find((file) => existsSync(file));
  if (taken) throw wrongCall(`${taken} exists, and a key is never overwritten`);
  for (const [file, text] of Object.entries(files)) {
    writeFileSync(file, text, { flag: 'wx', mode: file.endsWith('.pub.json') ? 0o644 : 0o600, flush: true });
  }
}
