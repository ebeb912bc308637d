import type { Command } from 'commander';
import { count, JSON_OPTION, print, type OutputOptions } from '../output.js';
import { loadServer } from './serve.js';

export function replayDeadLetters(program: Command): void {
  program
    .command('replay-dead-letters')
    .summary("send Kafka's dead letters to the ledger again")
    .description(
      'Send each dead letter not yet replayed back to its topic, using the LEDGER_KAFKA_* settings. One that is refused again becomes a new dead letter.',
    )
    .option(...JSON_OPTION)
    .action(async (options: OutputOptions) => {
      const { server, config } = await loadServer({});
      const { replayed, skipped } = await server.replayDeadLetters(config);
      print(
        options,
        { replayed, skipped },
        `Replayed ${count(replayed, 'dead letter')}; skipped ${skipped} that can never be recorded`,
      );
    });
}
