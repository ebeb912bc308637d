import { stat, writeFile } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { Option, type Command } from 'commander';
import { summarizeActionsAt, type BundleReport } from '#evidence';
import type { ActionSummary } from '#rules';
import { openCheckpoint } from '#tlog';
import { auditCommand, auditFile, exitCodeFor, type AuditOptions } from '../audit-command.js';
import { print, say, warn, wrongCall } from '../output.js';
import { reportCsv } from '../report-csv.js';
import { listedFindings, reportLines, verdictOf } from '../report-text.js';
import { verifierKeysOf } from '../verifier-keys.js';
import { bytesOf, trustOf, type Checker } from '../verify-file.js';

export function verify(program: Command, checker: Checker): void {
  auditCommand(program, 'verify')
    .summary('check a bundle offline, and whether each action in it was allowed')
    .description('Check a bundle offline, trusting only the key that you give, and replay each ALLOW in it.')
    .addOption(new Option('--csv', 'print the findings as CSV').conflicts('json'))
    .option('--html <file>', 'also write a self-contained, printable report')
    .action(async (file: string, options: AuditOptions & { html?: string }) => {
      const { html, against = file } = options;
      if (html !== undefined && [resolve(file), resolve(against)].includes(resolve(html)))
        throw wrongCall('--html names the report to write, not the bundle');
      const observer = html === undefined ? undefined : new (await import('#view')).Dossier();
      const report = await auditFile(file, options, checker, observer);
      if (html !== undefined && observer) {
        const { reportHtml } = await import('../report-html.js');
        const checked = { keys: [verifierKeysOf(options)].flat(), options: checksAskedFor(options) };
        await writeFile(html, reportHtml(report, observer, basename(file), checked)).catch(
          ({ code }: NodeJS.ErrnoException) => {
            throw wrongCall(`cannot write ${html}: ${code}`);
          },
        );
      }
      if (options.csv) {
        process.stdout.write(reportCsv(report));
        warn(verdictOf(report));
      } else if (options.json) {
        print(options, report);
      } else {
        say(...reportLines(report, await actionsBehind(report, file, checker)));
      }
      process.exitCode = exitCodeFor(report);
    });
}

function checksAskedFor({ strict, wholeLog, against, trust, expect, witness }: AuditOptions): string[] {
  const given = { strict, 'whole-log': wholeLog, against, trust, expect, witness };
  return Object.entries(given).flatMap(([name, value]) => (value ? [`--${name}`] : []));
}

/** The actions that the listed findings are about. That takes a second reading, which a pipe does not allow. */
async function actionsBehind(
  report: BundleReport,
  file: string,
  checker: Checker,
): Promise<Map<number, ActionSummary> | undefined> {
  const indexes = listedFindings(report).flatMap(({ listed }) => listed.flatMap(({ index }) => index ?? []));
  if (!report.authentic || indexes.length === 0 || file === '-' || !(await stat(file)).isFile())
    return undefined;
  const { keys, verify } = trustOf(report.summary.verifierKey, checker);
  const checkpoint = await openCheckpoint(report.summary.checkpoint, keys, verify);
  return summarizeActionsAt(indexes, bytesOf(file, 'Describing'), checkpoint).catch((error: Error) => {
    warn(`hacp-ledger: warning: ${file} changed after it was verified: ${error.message}`);
    return undefined;
  });
}
