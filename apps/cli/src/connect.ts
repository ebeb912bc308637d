import { Option, type Command } from 'commander';
import { describeLedger, LedgerClient } from '#client';
import { JSON_OPTION, type OutputOptions } from './output.js';
import { rotationStoreOf } from './rotation-file.js';
import { tokenOptions } from './sign-in/token-options.js';

export { collect } from './option-rules.js';

export interface ConnectOptions extends OutputOptions {
  url: string;
  token?: string;
  key?: string;
}

export const urlOption = (): Option =>
  new Option('--url <url>', "the ledger's address").env('LEDGER_URL').default('http://127.0.0.1:8470');

/** A subcommand that talks to a ledger. */
export const clientCommand = (parent: Command, nameAndArguments: string): Command =>
  parent
    .command(nameAndArguments)
    .addOption(urlOption())
    .addOption(new Option('--token <token>', 'a bearer token, in place of the sign-in').env('LEDGER_TOKEN'))
    .addOption(
      new Option(
        '--key <verifier-key>',
        'check answers against this key; without it, against the one that the ledger itself names',
      ).env('LEDGER_VERIFIER_KEY'),
    )
    .option(...JSON_OPTION);

export async function connect({ url, token, key }: ConnectOptions): Promise<LedgerClient> {
  const access = await tokenOptions({ url, token });
  const verifierKey = key || (await describeLedger({ url })).verifierKey;
  return new LedgerClient({ url, ...access, verifierKey, rotations: rotationStoreOf(), timeoutMs: 120_000 });
}
