import { describeCoverage, describePredecessor, type BundleReport, type Fault } from '#evidence';
import { Refusal } from '#hacp';
import { groupBy } from '#rules';
import { count, table } from './output.js';

const SHOWN = { violation: 100, notice: 5 };

/** Tells a bundle that could not be checked from one that was shown to be false. */
export const failureOf = ({ unchecked }: Fault): string => (unchecked ? 'not checked' : 'not authentic');

export const refusalOf = (bundle: string, fault: Fault): Refusal =>
  new Refusal(fault.code, `${bundle} is ${failureOf(fault)}: ${fault.message}`);

/** The whole result in one line. */
export function verdictOf(report: BundleReport): string {
  if (!report.authentic) {
    const { code, message, line } = report.error;
    return `${failureOf(report.error).toUpperCase()}: ${line === undefined ? '' : `line ${line}: `}${message} (${code})`;
  }
  const violations = report.findings.filter(({ severity }) => severity === 'violation').length;
  const verdict =
    violations > 0
      ? count(violations, 'VIOLATION', 'VIOLATIONS')
      : `no violation${report.passed ? '' : ', but FAILS --strict'}`;
  const { allows, replayed } = report.summary;
  return `AUTHENTIC: ${verdict}; ${replayed} of ${count(allows, 'ALLOW')} fully replayed; ${count(report.findings.length - violations, 'notice')}; covers ${describeCoverage(report.summary)}`;
}

/** A bundle's report, for a terminal. */
export function reportLines(report: BundleReport): string[] {
  if (!report.authentic) return [verdictOf(report)];
  const { origin, size, asOf, query, counts, withheld, wholeLog, witnesses, predecessor, graceSeconds } =
    report.summary;
  const filters = Object.entries(query).map(([name, value]) => `${name}=${String(value)}`);
  const entries = Object.entries(counts).map(([kind, n]) => `${n} ${kind}`);
  const lines = table([
    ['  ledger', `${origin}, at size ${size}, as of ${asOf}`],
    ...(predecessor ? [['  restored', describePredecessor(predecessor)]] : []),
    ['  scope', `${filters.join(', ') || 'no filter'}${wholeLog ? ' (the bundle holds the whole log)' : ''}`],
    ['  entries', `${entries.join(', ')}${withheld > 0 ? ` (${withheld} withheld)` : ''}`],
    ['  grace', `${graceSeconds} s after a revocation`],
    ...report.summary.linkedEvidence
      .slice(0, SHOWN.violation)
      .map((link) => [
        '  evidence',
        `Co-Op entry ${link.index} was recorded before ${link.decisionId} (entry ${link.decisionIndex})`,
      ]),
    ...witnesses.map(({ name, cosignedAt }) => ['  witness', `${name}, at ${cosignedAt}`]),
  ]);
  for (const [title, findings] of groupBy(report.findings, ({ code, severity }) => `${code} (${severity})`)) {
    const shown = findings.slice(0, SHOWN[findings[0]?.severity ?? 'notice']);
    lines.push('', title, ...shown.map(({ message }) => `  - ${message}`));
    if (shown.length < findings.length)
      lines.push(`  - and ${findings.length - shown.length} more, which --json and --csv list`);
  }
  return [verdictOf(report), ...lines];
}
