import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Command } from 'commander';
import { LedgerClient } from '#client';
import { tellStory, type Step } from '../demo-story.js';
import { JSON_OPTION, print, say, type OutputOptions } from '../output.js';

export function demo(program: Command): void {
  program
    .command('demo')
    .summary('watch the whole story on a temporary ledger')
    .description(
      'Watch Alice authorize a flight booking and revoke it, on a real temporary ledger, with real signatures.',
    )
    .option(
      '--serve',
      'instead, run approvals, a shop and an agent too, and approve its request in your browser',
    )
    .option('--keep', 'keep the temporary folder, with its ledger and bundle')
    .option(...JSON_OPTION)
    .action(async (options: OutputOptions & { keep?: boolean; serve?: boolean }) => {
      if (options.serve) return (await import('../live-demo/run.js')).runLiveDemo(options);
      const { loadConfig, startLedger } = await import('#ledger');
      const folder = await mkdtemp(join(tmpdir(), 'hacp-ledger-demo-'));
      const token = crypto.randomUUID();
      // The environment is left out, so that the demo cannot write to a real ledger's stores.
      const settings = {
        dataDir: folder,
        port: '0',
        origin: 'demo.example/ledger',
        adminToken: token,
        logLevel: 'silent',
      };
      const steps: Step[] = [];
      try {
        const server = await startLedger(loadConfig({}, settings));
        try {
          for await (const step of tellStory(
            new LedgerClient({ ...server, token }),
            server.verifierKey,
            folder,
          )) {
            steps.push(step);
            if (!options.json)
              say(`${steps.length}. ${step.title}`, ...step.lines.map((line) => `   ${line}`), '');
          }
        } finally {
          await server.close();
        }
        const kept = options.keep
          ? [`Try it: hacp-ledger verify ${join(folder, 'bundle.ndjson')} --key '${server.verifierKey}'`]
          : [];
        print(
          options,
          { steps, verifierKey: server.verifierKey, folder: options.keep ? folder : undefined },
          ...kept,
          'Run your own: hacp-ledger serve',
        );
      } finally {
        if (!options.keep) await rm(folder, { recursive: true });
      }
    });
}
