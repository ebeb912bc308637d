import type { Command } from 'commander';
import { counted } from '#plural';
import { JSON_OPTION, print, type OutputOptions } from '../output.js';
import { counting } from '../progress.js';
import { DATA_OPTION, loadServer } from './serve.js';

export function backup(program: Command): void {
  program
    .command('backup')
    .summary('copy a ledger, running or not, to a folder')
    .description(
      'Take a consistent copy of the ledger that the LEDGER_* settings name, and check it. The copy holds the secrets from the data folder. No server starts on it: use restore.',
    )
    .argument('<folder>', 'a new or empty folder')
    .option(...DATA_OPTION)
    .option(...JSON_OPTION)
    .action(async (folder: string, options: OutputOptions & { data?: string }) => {
      const { server, config } = await loadServer({ data: options.data });
      const made = await counting('Backing up', (onProgress) =>
        server.backup(config, folder, { onProgress }),
      );
      print(
        options,
        made,
        `Copied ${counted(made.size, 'entry', 'entries')} to ${folder}, and checked them. Their root is ${made.root}`,
      );
    });
}
