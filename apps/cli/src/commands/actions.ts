import { Option, type Command } from 'commander';
import { ActionSheet } from '#evidence';
import { auditCommand, auditFile, exitCodeFor, type AuditOptions } from '../audit-command.js';
import { print, printAll, say, table, warn } from '../output.js';
import { scopeRows, usageLines, verdictOf } from '../report-text.js';
import {
  sheetCsv,
  sheetJson,
  sheetTable,
  totalRows,
  usageCsv,
  usageJson,
  usageText,
} from '../sheet-formats.js';
import { usageRowsOf } from '../usage-rows.js';
import type { Checker } from '../verify-file.js';

const SHEET = { csv: sheetCsv, json: sheetJson, text: sheetTable };
const USAGE = { csv: usageCsv, json: usageJson, text: usageText };

export function actions(program: Command, checker: Checker): void {
  auditCommand(program, 'actions')
    .summary('verify a bundle, and list its actions as a sheet that adds up')
    .description(
      'Verify a bundle offline, and give a row for each selected Receipt and each selected envelope without one. The column charged holds the amount on the first ALLOW of each envelope, less what its outcome gave back, so it adds up by currency.',
    )
    .addOption(new Option('--csv', 'print CSV, for Excel or LibreOffice').conflicts('json'))
    .option('--totals', 'give a row for each total, with what is used and left, in place of the actions')
    .action(async (file: string, options: AuditOptions & { totals?: boolean }) => {
      const observer = new ActionSheet();
      const report = await auditFile(file, options, checker, observer);
      process.exitCode = exitCodeFor(report);
      if (!report.authentic) {
        print(options, { error: report.error });
        return warn(verdictOf(report));
      }
      const sheet = observer.finish(report.findings, report.summary.query);
      const form = options.csv ? 'csv' : options.json ? 'json' : 'text';
      const { summary } = report;
      await printAll(options.totals ? USAGE[form](summary.usage.flatMap(usageRowsOf)) : SHEET[form](sheet));
      const sums = [...totalRows(sheet), ...(options.totals ? [] : usageLines(summary))];
      const tell = form === 'text' ? say : warn;
      for (const line of [verdictOf(report), ...table([...scopeRows(summary), ...sums])]) tell(line);
    });
}
