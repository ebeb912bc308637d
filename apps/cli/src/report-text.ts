import {
  describeCoverage,
  describeKey,
  describePredecessor,
  describeResult,
  describeScope,
  describeTie,
  type BundleReport,
  type BundleSummary,
  type Fault,
} from '#evidence';
import { Refusal } from '#hacp';
import { groupBy, type ActionSummary, type Finding } from '#rules';
import { counted } from '#plural';
import { describeAction } from './action-words.js';
import { table } from './output.js';
import { describeUsage, usageRowsOf } from './usage-rows.js';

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
  const { summary, findings } = report;
  return [
    `AUTHENTIC: ${describeResult(report)}`,
    ...(summary.allows > 0
      ? [`${summary.replayed} of ${counted(summary.allows, 'ALLOW')} fully replayed`]
      : []),
    counted(findings.filter(({ severity }) => severity === 'notice').length, 'notice'),
    describeScope(summary).actions,
    `covers ${describeCoverage(summary)}`,
  ].join('; ');
}

/** A bundle's report, for a terminal. `actions` says who did what in the entries that findings are about. */
export function reportLines(report: BundleReport, actions?: ReadonlyMap<number, ActionSummary>): string[] {
  if (!report.authentic) return [verdictOf(report)];
  const lines = [verdictOf(report), ...table([...scopeRows(report.summary), ...usageLines(report.summary)])];
  for (const { title, listed, others } of listedFindings(report)) {
    lines.push('', title);
    for (const { message, index = -1 } of listed) {
      const action = actions?.get(index);
      lines.push(`  - ${message}`, ...(action ? [`    ${describeAction(action)}`] : []));
    }
    if (others > 0) lines.push(`  - and ${others} more, which --json and --csv list`);
  }
  return lines;
}

/** The findings by their code, with as many of each as a terminal is shown. */
export function listedFindings({
  findings,
}: BundleReport): { title: string; listed: Finding[]; others: number }[] {
  return [...groupBy(findings, ({ code, severity }) => `${code} (${severity})`)].map(([title, all]) => {
    const listed = all.slice(0, SHOWN[all[0]?.severity ?? 'notice']);
    return { title, listed, others: all.length - listed.length };
  });
}

/** What is used and left of each total, as further rows for the table of `scopeRows`. */
export function usageLines({ usage }: BundleSummary): string[][] {
  const rows = usage.flatMap(usageRowsOf);
  const unlisted = rows.length - SHOWN.violation;
  return [
    ...rows.slice(0, SHOWN.violation).map((row) => ['  total', describeUsage(row)]),
    ...(unlisted > 0 ? [['  total', `and ${unlisted} more, which actions --totals lists`]] : []),
  ];
}

/** What a verdict is about, as the rows of a table. */
export function scopeRows(summary: BundleSummary): string[][] {
  const { origin, size, asOf, counts, withheld, witnesses, predecessor, graceSeconds } = summary;
  const scope = describeScope(summary);
  const key = describeKey(summary);
  const entries = Object.entries(counts).map(([kind, n]) => `${n} ${kind}`);
  const unlisted = summary.confirmations.length - SHOWN.violation;
  return [
    ['  ledger', `${origin}, at size ${size}, as of ${asOf}`],
    ...(key ? [['  key', key]] : []),
    ...(predecessor ? [['  restored', describePredecessor(predecessor)]] : []),
    ['  filters', scope.filters],
    ['  period', scope.period],
    ['  actions', scope.actions],
    ...(scope.hint ? [['  hint', scope.hint]] : []),
    ['  complete', scope.completeness],
    ...(scope.erased ? [['  erased', scope.erased]] : []),
    ['  checks', scope.checks],
    ['  entries', `${entries.join(', ')}${withheld > 0 ? ` (${withheld} withheld)` : ''}`],
    ['  grace', `${graceSeconds} s after a revocation`],
    ...summary.linkedEvidence
      .slice(0, SHOWN.violation)
      .map((link) => [
        '  evidence',
        `Co-Op entry ${link.index} was recorded before ${link.decisionId} (entry ${link.decisionIndex})`,
      ]),
    ...summary.confirmations.slice(0, SHOWN.violation).map((tie) => ['  confirmed', describeTie(tie)]),
    ...(unlisted > 0 ? [['  confirmed', `and ${unlisted} more, which --json lists`]] : []),
    ...witnesses.map(({ name, cosignedAt }) => ['  witness', `${name}, at ${cosignedAt}`]),
  ];
}
