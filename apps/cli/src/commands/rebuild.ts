import type { Command } from 'commander';
import { counted } from '#plural';
import { JSON_OPTION, print, type OutputOptions } from '../output.js';
import { counting } from '../progress.js';
import { DATA_OPTION, loadServer } from './serve.js';

export function rebuild(program: Command): void {
  program
    .command('rebuild')
    .summary('remake the read models from the event store')
    .description(
      'Remake the read models from the event store, recomputing every root. A running ledger may answer 503 meanwhile.',
    )
    .option(...DATA_OPTION)
    .option(...JSON_OPTION)
    .action(async (options: OutputOptions & { data?: string }) => {
      const { server, config } = await loadServer({ data: options.data });
      const { size, note } = await counting('Rebuilding', (onProgress) =>
        server.rebuild(config, { onProgress }),
      );
      print(
        options,
        { size, checkpoint: note },
        `Rebuilt from ${counted(size, 'entry', 'entries')}, to this checkpoint:`,
        '',
        ...note.trimEnd().split('\n'),
      );
    });
}
