import type { Command } from 'commander';
import { count, JSON_OPTION, print, type OutputOptions } from '../output.js';
import { Progress } from '../progress.js';
import { DATA_OPTION, loadServer } from './serve.js';

export function rebuild(program: Command): void {
  program
    .command('rebuild')
    .summary('remake the read models from the event store')
    .description(
      'Remake the read models from the event store, recomputing every root. Stop the ledger first.',
    )
    .option(...DATA_OPTION)
    .option(...JSON_OPTION)
    .action(async (options: OutputOptions & { data?: string }) => {
      const { server, config } = await loadServer({ data: options.data });
      const progress = new Progress('Rebuilding', 'entries');
      const { size, note } = await server
        .rebuild(config, { onProgress: (done, total) => progress.update(done, total) })
        .finally(() => progress.clear());
      print(
        options,
        { size, checkpoint: note },
        `Rebuilt from ${count(size, 'entry', 'entries')}, to this checkpoint:`,
        '',
        ...note.trimEnd().split('\n'),
      );
    });
}
