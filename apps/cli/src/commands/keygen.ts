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
    .option('--ledger', "make a ledger's signing key instead: NAME.pem, for LEDGER_SIGNING_KEY_FILE")
    .option(...JSON_OPTION)
    .action((controller: string | undefined, options: Options) => {
      const pair = keyPair();
      if (options.ledger) {
        const privateFile = `${options.out}.pem`;
        writeNew({ [privateFile]: pair.privateKey.export({ type: 'pkcs8', format: 'pem' }).toString() });
        return print(options, { privateFile }, `Wrote ${privateFile}. Keep it secret, and keep a copy.`);
      }
      if (!controller) throw wrongCall('say whose key it is: hacp-ledger keygen IDENTITY --out NAME');
      const key = publicPartOf(identityOf(controller, options.keyId, pair));
      const [privateFile, publicFile] = [`${options.out}.key.json`, `${options.out}.pub.json`];
      const pretty = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
      writeNew({
        [privateFile]: pretty({ ...key, privateKeyJwk: pair.privateKey.export({ format: 'jwk' }) }),
        [publicFile]: pretty(key),
      });
      print(
        options,
        { ...key, privateFile, publicFile },
        `Made ${key.verificationMethod}: keep ${privateFile} secret, register ${publicFile}`,
      );
    });
}

function writeNew(files: Record<string, string>): void {
  const taken = Object.keys(files).find((file) => existsSync(file));
  if (taken) throw wrongCall(`${taken} exists, and a key is never overwritten`);
  for (const [file, text] of Object.entries(files)) {
    writeFileSync(file, text, { flag: 'wx', mode: file.endsWith('.pub.json') ? 0o644 : 0o600, flush: true });
  }
}
