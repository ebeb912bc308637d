import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { LedgerClient, LedgerError } from '#client';
import { counted } from '#plural';
import { urlOption } from '../connect.js';
import { collect } from '../option-rules.js';
import { JSON_OPTION, print, warn, wrongCall, type OutputOptions } from '../output.js';
import { refusalOf } from '../report-text.js';
import { rotationFile } from '../rotation-file.js';
import { IN_PARALLEL } from '../signature-pool.js';
import { VERIFIER_KEYS_OPTION, verifierKeysOf } from '../verifier-keys.js';
import { verifyFile } from '../verify-file.js';

interface Options extends OutputOptions {
  url: string;
  key?: string[];
  state: string;
  bundle?: string[];
  interval?: string;
}

export function monitor(program: Command): void {
  program
    .command('monitor')
    .summary('check that a ledger keeps to one history')
    .description(
      'Recompute the log from its public tiles, and check that it extends what was seen last. On a fork or rollback it saves both signed checkpoints and exits 1. It needs no token.',
    )
    .addOption(urlOption())
    .option(...VERIFIER_KEYS_OPTION)
    .requiredOption(
      '--state <file>',
      "where the last checkpoint seen, and the rotations of the ledger's key, are kept",
    )
    .option(
      '--bundle <file>',
      "also check that this bundle's checkpoint belongs to that history (repeatable)",
      collect,
    )
    .option('--interval <seconds>', 'keep following, this often (default: check once)')
    .option(...JSON_OPTION)
    .action(async (options: Options) => {
      const { url, state, bundle = [], interval } = options;
      if (interval !== undefined && !(Number(interval) > 0 && Number(interval) <= 86_400))
        throw wrongCall('--interval takes seconds, up to 86400');
      const verifierKey = verifierKeysOf(options);
      const ledger = new LedgerClient({ url, verifierKey, rotations: rotationFile(state) });
      const { follow } = await import('../monitor/follow.js');
      const notes: string[] = [];
      for (const file of bundle) {
        const report = await verifyFile(file, verifierKey, IN_PARALLEL, { rotations: rotationFile(state) });
        if (!report.authentic) throw refusalOf(file, report.error);
        notes.push(report.summary.checkpoint);
      }

      for (;;) {
        try {
          const { current, checked } = await follow(ledger, state, notes);
          const summary = `CONSISTENT: ${current.key.name} at size ${current.size}; ${counted(checked, 'new entry', 'new entries')} checked`;
          print(
            options,
            {
              consistent: true,
              size: current.size,
              checked,
              checkpoint: current.note,
              verifierKey: current.key.text,
            },
            summary,
            ...([verifierKey].flat().some((pin) => pin.trim() === current.key.text)
              ? []
              : [`  signed by ${current.key.text}, followed from your key`]),
            ...bundle.map((file) => `  ${file} belongs to this history`),
          );
        } catch (error) {
          if (interval === undefined || !(error instanceof LedgerError && error.isTransient)) throw error;
          warn(`hacp-ledger: ${error.message} (${error.code}); trying again`);
        }
        if (interval === undefined) return;
        await sleep(Number(interval) * 1000);
      }
    });
}
