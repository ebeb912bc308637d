import type { Command } from 'commander';
import { trustIn } from '#client';
import { verifySignatureInParallel } from '#ed25519';
import { verifyBundle, type BundleReport } from '#evidence';
import { collect } from '../connect.js';
import { openInput } from '../input.js';
import { EXIT, JSON_OPTION, print, wrongCall, type OutputOptions } from '../output.js';
import { Progress } from '../progress.js';
import { reportLines } from '../report-text.js';

export function verify(program: Command): void {
  program
    .command('verify')
    .summary('check a bundle offline')
    .description('Check a bundle offline, trusting only the key that you give.')
    .argument('<file>', 'a bundle, plain or gzipped, or - for standard input')
    .option(
      '--key <verifier-key>',
      "the ledger's verifier key, from its operator (repeatable; or LEDGER_VERIFIER_KEY)",
      collect,
    )
    .option(...JSON_OPTION)
    .addHelpText(
      'after',
      '\nExit codes: 0 authentic, no violation; 1 not authentic; 2 wrong call; 3 authentic, with violations.',
    )
    .action(async (file: string, options: OutputOptions & { key?: string[] }) => {
      const keys = options.key ?? process.env.LEDGER_VERIFIER_KEY;
      if (!keys) throw wrongCall("give the ledger's verifier key, with --key");
      const report = await verifyFile(file, keys);
      print(options, report, ...reportLines(report));
      if (!report.authentic) process.exitCode = EXIT.failed;
    });
}

export async function verifyFile(file: string, verifierKey: string | string[]): Promise<BundleReport> {
  const trust = { ...trustIn(verifierKey), verify: verifySignatureInParallel };
  const { chunks, size } = await openInput(file);
  return verifyBundle(new Progress('Verifying', 'bytes').track(chunks, size), trust);
}
