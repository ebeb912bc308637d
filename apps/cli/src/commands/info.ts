import type { Command } from 'commander';
import { describeLedger, LedgerClient } from '#client';
import { describePredecessor } from '#evidence';
import { urlOption } from '../connect.js';
import { JSON_OPTION, print, table, type OutputOptions } from '../output.js';

export function info(program: Command): void {
  program
    .command('info')
    .description('show what a ledger says of itself: its origin, verifier key and size')
    .addOption(urlOption())
    .option(...JSON_OPTION)
    .action(async ({ url, ...options }: OutputOptions & { url: string }) => {
      const about = await describeLedger({ url });
      const { size, note } = await new LedgerClient({ url, verifierKey: about.verifierKey }).checkpoint();
      const rows = [
        ['origin', about.origin],
        ['verifier key', about.verifierKey],
        ...(about.nextVerifierKey ? [['rotating to', about.nextVerifierKey]] : []),
        ...(about.formerVerifierKeys ?? []).map((key) => ['former key', key]),
        ['entries', String(size)],
        ...(about.predecessor ? [['restored', describePredecessor(about.predecessor)]] : []),
      ];
      print(options, { ...about, size, checkpoint: note }, ...table(rows));
    });
}
