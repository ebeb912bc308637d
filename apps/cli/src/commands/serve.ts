import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { say, warn } from '../output.js';
import { counting } from '../progress.js';

export const DATA_OPTION = ['--data <dir>', "the ledger's folder (default: ledger-data)"] as const;

interface ServeOptions {
  data?: string;
  port?: string;
  host?: string;
  roles?: string;
  origin?: string;
  tlsCert?: string;
  tlsKey?: string;
}

/** Loads the server, which no other command needs, and its settings. */
export async function loadServer({ data, ...flags }: ServeOptions) {
  const server = await import('#ledger');
  for (const name of server.unknownVariables(process.env))
    warn(`hacp-ledger: ${name} is not a setting, and is ignored`);
  return { server, config: server.loadConfig(process.env, { dataDir: data, ...flags }) };
}

export function serve(program: Command): void {
  program
    .command('serve')
    .summary('run the ledger')
    .description(
      'Run the ledger. The first start makes its signing key and an admin token in the data folder.',
    )
    .option(...DATA_OPTION)
    .option('--port <n>', 'the port, or 0 for any free one (default: 8470)')
    .option('--host <host>', 'the address to bind (default: 127.0.0.1)')
    .option(
      '--roles <list>',
      'take on only some of ingest, status, audit and publish, with commas (default: all)',
    )
    .option('--origin <name>', "the log's name, such as ledger.example.com/log; fixed at the first start")
    .option('--tls-cert <file>', 'serve HTTPS with this PEM certificate')
    .option('--tls-key <file>', "the certificate's PEM key")
    .addHelpText('after', '\nThe LEDGER_* variables are in docs/configuration.md.')
    .action(async (options: ServeOptions) => {
      // On a large machine V8 otherwise lets the heap reach four times what is live before it collects.
      setFlagsFromString('--heap-growing-percent=50');
      const { server, config } = await loadServer(options);
      const ledger = await counting('Catching up', (onProgress) =>
        server.startLedger(config, { onProgress }),
      );
      const stop = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
      const stored = config.kms
        ? 'wrapped: hacp-ledger secrets admin-token prints it'
        : `in ${server.adminTokenFile(config)}`;
      say(
        `HACP Ledger is listening on ${ledger.url}`,
        `  verifier key  ${ledger.verifierKey}`,
        ...(ledger.nextVerifierKey ? [`  rotating to   ${ledger.nextVerifierKey}`] : []),
        `  admin token   ${config.adminToken ? 'from LEDGER_ADMIN_TOKEN' : stored}`,
      );
      await stop;
      await ledger.close();
    });
}
