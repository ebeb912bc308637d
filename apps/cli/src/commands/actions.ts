import { Option, type Command } from 'commander';
import { ActionSheet } from '#evidence';
import { auditCommand, auditFile, exitCodeFor, type AuditOptions } from '../audit-command.js';
import { print, printAll, say, table, warn } from '../output.js';
import { scopeRows, verdictOf } from '../report-text.js';
import { sheetCsv, sheetJson, sheetTable, totalRows } from '../sheet-formats.js';
import type { Checker } from '../verify-file.js';

export function actions(program: Command, checker: Checker): void {
  auditCommand(program, 'actions')
    .summary('verify a bundle, and list its actions as a sheet that adds up')
    .description(
      'Verify a bundle offline, and give a row for each selected Receipt and each selected envelope without one. The column charged holds the amount on the first ALLOW of each envelope, less what its outcome gave back, so it adds up by currency.',
    )
    .addOption(new Option('--csv', 'print CSV, for Excel or LibreOffice').conflicts('json'))
    .action(async (file: string, options: AuditOptions) => {
      const observer = new ActionSheet();
      const report = await auditFile(file, options, checker, observer);
      process.exitCode = exitCodeFor(report);
      if (!report.authentic) {
        print(options, { error: report.error });
        return warn(verdictOf(report));
      }
      const sheet = observer.finish(report.findings, report.summary.query);
      const format = options.csv ? sheetCsv : options.json ? sheetJson : sheetTable;
      await printAll(format(sheet));
      const tell = format === sheetTable ? say : warn;
      for (const line of [verdictOf(report), ...table([...scopeRows(report.summary), ...totalRows(sheet)])])
        tell(line);
    });
}
