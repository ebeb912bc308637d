import type { Command } from 'commander';
import { counted } from '#plural';
import { JSON_OPTION, print, wrongCall, type OutputOptions } from '../output.js';
import { counting } from '../progress.js';
import { DATA_OPTION, loadServer } from './serve.js';

interface Options extends OutputOptions {
  data?: string;
  toData?: string;
  toEventStore?: string;
  toDatabase?: string;
}

export function migrateStore(program: Command): void {
  program
    .command('migrate-store')
    .summary('move the log and its state to other stores')
    .description(
      'Move the ledger that the LEDGER_* settings name to other stores. The old ones never sign again. If it fails, run it again.',
    )
    .option(...DATA_OPTION)
    .option('--to-event-store <url>', 'the new LEDGER_EVENT_STORE_URL (default: SQLite)')
    .option(
      '--to-database <url>',
      'the new LEDGER_DATABASE_URL (default: the new event store if that is Postgres, or else SQLite)',
    )
    .option('--to-data <dir>', 'the new data folder (default: the same one)')
    .option(...JSON_OPTION)
    .action(async ({ toData, toEventStore, toDatabase, ...options }: Options) => {
      if (!(toData ?? toEventStore ?? toDatabase))
        throw wrongCall('say where to, with --to-event-store, --to-database or --to-data');
      const { server, config } = await loadServer({ data: options.data });
      const to = server.loadConfig(
        {},
        {
          dataDir: toData ?? config.dataDir,
          eventStoreUrl: toEventStore,
          databaseUrl: toDatabase,
          eventStream: config.eventStream,
        },
      );
      const { size, note } = await counting('Copying', (onProgress) =>
        server.migrateStore(config, to, { onProgress }),
      );
      const done = `Moved ${counted(size, 'entry', 'entries')}. Start the ledger on the new stores, with the same signing key. Their checkpoint:`;
      print(options, { size, checkpoint: note }, done, '', ...note.trimEnd().split('\n'));
    });
}
