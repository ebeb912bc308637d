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
  toStream?: string;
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
    .option(
      '--to-stream <name>',
      'the new LEDGER_EVENT_STREAM, on EventStoreDB. Without --to-event-store, the server and the database stay the same',
    )
    .option('--to-data <dir>', 'the new data folder (default: the same one)')
    .option(...JSON_OPTION)
    .action(async ({ toData, toEventStore, toDatabase, toStream, ...options }: Options) => {
      if (!(toData ?? toEventStore ?? toDatabase ?? toStream))
        throw wrongCall('say where to, with --to-event-store, --to-database, --to-stream or --to-data');
      const { server, config } = await loadServer({ data: options.data });
      const staying = toStream !== undefined && toEventStore === undefined ? config : undefined;
      const eventStoreUrl = toEventStore ?? staying?.eventStoreUrl;
      if (toStream !== undefined && (eventStoreUrl === undefined || eventStoreUrl.startsWith('postgres')))
        throw wrongCall('--to-stream: only EventStoreDB has streams');
      if (staying && toStream === (config.eventStream ?? 'hacp-ledger'))
        throw wrongCall('--to-stream: the ledger is in that stream already');
      const to = server.loadConfig(
        {},
        {
          dataDir: toData ?? config.dataDir,
          eventStoreUrl,
          databaseUrl: toDatabase ?? staying?.databaseUrl,
          eventStream: toStream ?? config.eventStream,
        },
      );
      const { size, note } = await counting('Copying', (onProgress) =>
        server.migrateStore(config, to, { onProgress }),
      );
      const done = `Moved ${counted(size, 'entry', 'entries')}. Start the ledger on the new stores, with the same signing key. Their checkpoint:`;
      print(options, { size, checkpoint: note }, done, '', ...note.trimEnd().split('\n'));
    });
}
