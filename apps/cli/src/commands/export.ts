import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { Command } from 'commander';
import type { LedgerClient } from '#client';
import { BundleQuery, verifyBundle, type BundleSummary } from '#evidence';
import { parseAs, Refusal, sameJson, withoutUndefined } from '#hacp';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { count, print, printLines, warn } from '../output.js';
import { Progress } from '../progress.js';
import { refusalOf } from '../report-text.js';
import { precheckInParallel, verifySignatureInParallel } from '../signature-pool.js';

export function exportBundle(program: Command): void {
  clientCommand(program, 'export')
    .summary('save a signed bundle, for checking offline')
    .description(
      'Save a signed bundle: the selected records, and all that they depend on. With no filter it holds everything that the token may read.',
    )
    .option(
      '-o, --out <file>',
      'where to save it; a name ending in .gz is gzipped (default: standard output)',
    )
    .option('--decision <id>', 'a Decision and everything under it')
    .option('--mandate <id>', 'a Mandate and the records that name it')
    .option('--under <id>', 'like --mandate, with every Mandate delegated from it')
    .option('--party <identity>', 'records that a party signed, or that name it')
    .option('--id <id>', 'one record')
    .option('--disclose', 'include the content of Co-Op entries (needs the role disclose)')
    .option('--kind <kind>', 'decision, mandate, action-envelope, receipt, revocation, …')
    .option('--verdict <verdict>', 'ALLOW, DENY or REVIEW')
    .option('--from <time>', 'from this time on')
    .option('--to <time>', 'before this time')
    .option(
      '--clock <clock>',
      "which time --from and --to compare: recorded (the ledger's, the default) or claimed (the record's own)",
    )
    .action(
      async ({
        out = '-',
        url,
        token,
        key,
        json,
        disclose,
        ...filters
      }: ConnectOptions & { out?: string; disclose?: boolean }) => {
        const query = parseAs(
          BundleQuery,
          { ...filters, disclose: disclose ? 'true' : undefined },
          'WRONG_CALL',
        );
        if (Date.parse(query.from ?? '') >= Date.parse(query.to ?? ''))
          warn(
            'hacp-ledger: warning: nothing is selected, since --to is not after --from. For one day, give the next as --to',
          );
        const ledger = await connect({ url, token, key });
        if (out === '-') return printLines(ledger.bundle(query));
        const summary = await saveBundle(ledger, query, out);
        const entries = Object.values(summary.counts).reduce((sum, n) => sum + n, 0);
        print(
          { json },
          { file: out, ...summary },
          `Saved ${out}: ${count(summary.selected, 'record')} selected, ${count(entries, 'entry', 'entries')} in all, at log size ${summary.size}`,
        );
      },
    );
}

/** The file appears only once it is whole and has been checked. */
export async function saveBundle(
  ledger: LedgerClient,
  query: BundleQuery,
  file: string,
): Promise<BundleSummary> {
  const draft = `${file}.${process.pid}.part`;
  try {
    const chunks = new Progress('Exporting', 'bytes').track(ledger.bundle(query));
    const output = createWriteStream(draft, { flush: true });
    await (file.endsWith('.gz') ? pipeline(chunks, createGzip(), output) : pipeline(chunks, output));
    const saved = new Progress('Checking', 'bytes').track(createReadStream(draft), output.bytesWritten);
    const report = await verifyBundle(
      saved,
      { ...ledger.trust, verify: verifySignatureInParallel },
      { offload: precheckInParallel },
    );
    if (!report.authentic) throw refusalOf("the ledger's bundle", report.error);
    const { parties, ...signed } = report.summary.query;
    if (!sameJson({ clock: 'recorded', ...signed }, { clock: 'recorded', ...withoutUndefined(query) }))
      throw new Refusal(
        'UNEXPECTED_ANSWER',
        `the ledger's bundle answers another query: ${JSON.stringify(signed)}`,
      );
    await rename(draft, file);
    return report.summary;
  } finally {
    await rm(draft, { force: true });
  }
}
