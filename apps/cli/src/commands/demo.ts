import type { Command } from 'commander';
import type { DemoOptions } from '../demo/run.js';
import { JSON_OPTION } from '../output.js';

export function demo(program: Command): void {
  program
    .command('demo')
    .summary('watch the whole story on a temporary ledger')
    .description(
      'Watch Alice give her agents a budget for laptops, and an auditor check what they did with it. The ledger, approvals, the gateway and the signatures are real, and temporary.',
    )
    .option('--serve', 'be Alice yourself: sign, review and revoke in your browser')
    .option('--keep', 'keep the temporary folder, with its ledger, bundles and spreadsheet')
    .option(...JSON_OPTION)
    .action(async (options: DemoOptions) => (await import('../demo/run.js')).runDemo(options));
}
