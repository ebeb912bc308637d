import type { Command } from 'commander';
import { counted } from '#plural';
import { JSON_OPTION, print, warn, type OutputOptions } from '../output.js';
import { DATA_OPTION, loadServer } from './serve.js';

export function replayDeadLetters(program: Command): void {
  program
    .command('replay-dead-letters')
    .summary("send Kafka's dead letters to the ledger again")
    .description(
      'Send each dead letter not yet replayed back to its topic, using the LEDGER_* settings. One that is refused again becomes a new dead letter.',
    )
    .option(...DATA_OPTION)
    .option(...JSON_OPTION)
    .action(async (options: OutputOptions & { data?: string }) => {
      const { server, config } = await loadServer({ data: options.data });
      const { replayed, skipped, isPlaceKept } = await server.replayDeadLetters(config);
      if (!isPlaceKept)
        warn(
          `hacp-ledger: ${config.dataDir} holds no ledger, so only Kafka keeps this replay's place, and forgets it after a week`,
        );
      print(
        options,
        { replayed, skipped },
        `Replayed ${counted(replayed, 'dead letter')}; skipped ${skipped} whose text was not kept whole`,
      );
    });
}
