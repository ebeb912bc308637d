import { createReadStream, createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { Command } from 'commander';
import type { LedgerClient } from '#client';
import { describeScope, RecordQuery, verifyBundle, type BundleQuery, type BundleSummary } from '#evidence';
import { Refusal, sameJson, withoutUndefined } from '#hacp';
import { counted } from '#plural';
import { clientCommand, connect, type ConnectOptions } from '../connect.js';
import { queryFrom, withFilters } from '../filters.js';
import { warnIfNoRecord, warnIfPersonAsAgent } from '../no-match.js';
import { print, printLines, warn } from '../output.js';
import { Progress } from '../progress.js';
import { refusalOf } from '../report-text.js';
import { precheckInParallel, verifySignatureInParallel } from '../signature-pool.js';

interface Options extends ConnectOptions {
  out?: string;
  disclose?: boolean;
}

export function exportBundle(program: Command): void {
  withFilters(clientCommand(program, 'export'), RecordQuery)
    .summary('save a signed bundle, for checking offline')
    .description(
      'Save a signed bundle: the selected records, and all that they depend on. With no filter it holds everything that the token may read.',
    )
    .option(
      '-o, --out <file>',
      'where to save it; a name ending in .gz is gzipped (default: standard output)',
    )
    .option('--disclose', 'include the content of Co-Op entries (needs the role disclose)')
    .action(async ({ out = '-', url, token, key, json, disclose, ...options }: Options) => {
      const filters = queryFrom(RecordQuery, options);
      const query: BundleQuery = { ...filters, disclose: disclose ? 'true' : undefined };
      const ledger = await connect({ url, token, key });
      await warnIfPersonAsAgent(ledger, query);
      if (out === '-') {
        await printLines(ledger.bundle(query));
        // A bundle can select Co-Op entries, which the search behind the warning cannot.
        if (filters.kind !== 'coop') await warnIfNoRecord(ledger, filters);
        return;
      }
      const summary = await saveBundle(ledger, query, out);
      const entries = Object.values(summary.counts).reduce((sum, n) => sum + n, 0);
      print(
        { json },
        { file: out, ...summary },
        `Saved ${out}: ${counted(summary.selected, 'record')} selected, ${counted(entries, 'entry', 'entries')} in all, at log size ${summary.size}; ${counted(summary.actions.total, 'action')} to judge`,
      );
      if (summary.selected === 0 && (await warnIfNoRecord(ledger, filters))) return;
      const { erased, hint } = describeScope(summary);
      if (erased) warn(`hacp-ledger: warning: records that it may select are erased: ${erased}`);
      if (hint) warn(`hacp-ledger: warning: no action is selected, so verify has nothing to judge. ${hint}`);
    });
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
      { offload: precheckInParallel, current: true },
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
