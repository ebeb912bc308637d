import type { Command } from 'commander';
import { counted } from '#plural';
import { JSON_OPTION, print, type OutputOptions } from '../output.js';
import { counting } from '../progress.js';
import { DATA_OPTION, loadServer } from './serve.js';

export function fsck(program: Command): void {
  program
    .command('fsck')
    .summary("check a ledger's stores, with no server")
    .description(
      'Recompute the log from its stored bytes, and compare it with every checkpoint signed and with the read models. It repairs nothing, and exits 1 at the first fault.',
    )
    .option(...DATA_OPTION)
    .option(...JSON_OPTION)
    .action(async (options: OutputOptions & { data?: string }) => {
      const { server, config } = await loadServer({ data: options.data });
      const check = await counting('Checking', (onProgress) => server.fsck(config, { onProgress }));
      print(
        options,
        check,
        `SOUND: ${counted(check.size, 'entry', 'entries')} with the root ${check.root}; ${counted(check.checkpoints, 'checkpoint')} match, and so do the read models`,
      );
    });
}
