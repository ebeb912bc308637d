import type { BundleReport } from '#evidence';
import { BYTE_ORDER_MARK, csvLine, numberCell, textCell } from './csv.js';
import { failureOf } from './report-text.js';

const COLUMNS = ['severity', 'code', 'recordId', 'index', 'related', 'message'];

/** One row for each finding. A bundle that is not authentic gives one row, so that its file is never taken for clean. */
export function reportCsv(report: BundleReport): string {
  const findings = report.authentic
    ? report.findings
    : [{ ...report.error, severity: failureOf(report.error), recordId: '', index: undefined, related: [] }];
  const rows = findings.map(({ severity, code, recordId, index, related, message }) => [
    ...[severity, code, recordId].map(textCell),
    numberCell(index),
    ...[related.join(' '), message].map(textCell),
  ]);
  return BYTE_ORDER_MARK + [COLUMNS.map(textCell), ...rows].map(csvLine).join('');
}
