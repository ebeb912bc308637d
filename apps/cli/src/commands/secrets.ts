import type { Command } from 'commander';
import { Refusal } from '#hacp';
import { KeyFileError } from '#key-file';
import type { Config, StoredSecret } from '#ledger';
import { readBytes } from '../input.js';
import { JSON_OPTION, print, say, table, warn, wrongCall, type OutputOptions } from '../output.js';
import { DATA_OPTION, loadServer } from './serve.js';

interface Options extends OutputOptions {
  data?: string;
  backup?: string;
  from?: string;
  fromTokenFile?: string;
}

const withStores = (command: Command): Command =>
  command
    .option(...DATA_OPTION)
    .option('--backup <folder>', "work on this backup, and not on the ledger's own stores")
    .option(...JSON_OPTION);

const withOldKey = (command: Command): Command =>
  command
    .option('--from <url>', 'the LEDGER_KMS to move away from')
    .option('--from-token-file <file>', 'the token for that one, if it needs another');

export function secrets(program: Command): void {
  const group = program
    .command('secrets')
    .summary("wrap a ledger's secrets with Vault")
    .description(
      "Keep a ledger's secrets wrapped under the Transit key that LEDGER_KMS names. See docs/secrets.md.",
    );

  withOldKey(withStores(group.command('wrap')))
    .summary("wrap them under the Transit key's newest version")
    .description(
      "Wrap the secrets of the data folder and the state under the Transit key's newest version. The first time, stop every replica. If it fails, run it again.",
    )
    .action(async (options: Options) => {
      const { server, config, from } = await load(options);
      report(options, config, await server.wrapSecrets(config, { from }));
    });

  withStores(group.command('unwrap'))
    .description('store them in clear again, to run without Vault; stop every replica first')
    .action(async (options: Options) => {
      const { server, config } = await load(options);
      report(options, config, await server.unwrapSecrets(config));
    });

  withOldKey(group.command('wrap-key'))
    .description('print a signing key wrapped, for LEDGER_SIGNING_KEY_FILE')
    .argument('<file>', 'the key, in clear or wrapped, or - for standard input')
    .action(async (file: string, options: Options) => {
      const { server, config, from } = await load(options);
      const wrapped = await server
        .wrapKeyFile(config, await readBytes(file), { from })
        .catch((error: unknown) => {
          throw error instanceof KeyFileError ? new Refusal(error.code, `${file}: ${error.message}`) : error;
        });
      process.stdout.write(wrapped);
    });

  group
    .command('admin-token')
    .description('print the admin token')
    .option(...DATA_OPTION)
    .action(async (options: Options) => {
      const { server, config } = await load(options);
      say(await server.readAdminToken(config));
    });
}

async function load({ data, backup, from, fromTokenFile }: Options) {
  if (backup !== undefined && data !== undefined) throw wrongCall('give either --data or --backup');
  if (fromTokenFile !== undefined && from === undefined) throw wrongCall('--from-token-file needs --from');
  const { server, config: own } = await loadServer({ data: backup ?? data });
  const config = backup === undefined ? own : { ...own, eventStoreUrl: undefined, databaseUrl: undefined };
  if (from === undefined) return { server, config };
  try {
    const { kms } = server.loadConfig({}, { kms: from });
    return { server, config, from: { ...config, kms, kmsTokenFile: fromTokenFile ?? config.kmsTokenFile } };
  } catch (error) {
    throw wrongCall((error as Error).message.replace('LEDGER_KMS', '--from'));
  }
}

function report(options: Options, config: Config, stored: StoredSecret[]): void {
  const rows = stored.map(({ where, wrappedUnder }) => [
    wrappedUnder ? `wrapped under ${wrappedUnder}` : 'in clear',
    where,
  ]);
  print(options, { secrets: stored }, ...table(rows));
  if (config.signingKeyFile !== undefined && options.backup === undefined)
    warn(
      'hacp-ledger: this changes no key outside the data folder; for LEDGER_SIGNING_KEY_FILE, see secrets wrap-key',
    );
}
