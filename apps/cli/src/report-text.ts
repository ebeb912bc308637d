import type { BundleReport } from '#evidence';
import { table } from './output.js';

/** A bundle's report, for a terminal. */
export function reportLines(report: BundleReport): string[] {
  if (!report.authentic) {
    const { code, message, line } = report.error;
    return [`NOT AUTHENTIC: ${line === undefined ? '' : `line ${line}: `}${message} (${code})`];
  }
  const { origin, size, asOf, query, counts, withheld, wholeLog } = report.summary;
  const filters = Object.entries(query).map(([name, value]) => `${name}=${String(value)}`);
  const entries = Object.entries(counts).map(([kind, n]) => `${n} ${kind}`);
  return [
    'AUTHENTIC',
    ...table([
      ['  ledger', `${origin}, at size ${size}, as of ${asOf}`],
      ['  scope', wholeLog ? 'the whole log' : filters.join(', ')],
      ['  entries', `${entries.join(', ')}${withheld > 0 ? ` (${withheld} withheld)` : ''}`],
    ]),
  ];
}
