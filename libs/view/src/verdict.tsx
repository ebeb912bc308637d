import {
  describeCoverage,
  describeKey,
  describePredecessor,
  describeResult,
  describeScope,
  type BundleReport,
  type BundleSummary,
} from '#evidence';
import { counted } from '#plural';
import { Banner, Facts, Time, type Fact, type Tone } from './parts.js';
import { capitalized, legible, number } from './words.js';

/** When and how a bundle was checked. A report that is not authentic has no summary to say so. */
export interface Checked {
  at: string;
  /** The ledger's keys that the reader gave. */
  keys?: readonly string[];
  /** The options that were asked for, in words. */
  options?: readonly string[];
}

/** Green only if there was something to judge, all of it was judged, none is erased, and the reader's token hid nothing. */
export function verdictOf(report: BundleReport): { tone: Tone; title: string } {
  if (!report.authentic)
    return { tone: 'bad', title: report.error.unchecked ? 'Not checked' : 'Not authentic' };
  const { actions, linkedEvidence, query, erased, checks } = report.summary;
  const isPartial =
    actions.unjudged > 0 ||
    erased !== undefined ||
    !!checks.against?.erased?.mayMatch ||
    query.parties !== undefined ||
    linkedEvidence.some(({ disclosed }) => !disclosed);
  return {
    tone: !report.passed ? 'bad' : actions.total === 0 || isPartial ? 'unsure' : 'good',
    title: `Authentic: ${describeResult(report).toLowerCase()}`,
  };
}

export function Verdict({ report }: { report: BundleReport }) {
  if (!report.authentic) {
    const { code, message, line } = report.error;
    return (
      <Banner {...verdictOf(report)}>
        <p>
          {line !== undefined && `Line ${number(line)}: `}
          {legible(message, 2000)} (<code>{code}</code>)
        </p>
      </Banner>
    );
  }
  const { findings, summary } = report;
  const { actions, erased, hint } = describeScope(summary);
  const key = describeKey(summary);
  const notices = findings.filter(({ severity }) => severity === 'notice').length;
  return (
    <Banner {...verdictOf(report)}>
      <p>
        {capitalized(actions)}. {counted(notices, 'notice')}. It covers{' '}
        {legible(describeCoverage(summary), 4000)}.
      </p>
      {erased && <p>Erased: {legible(erased, 4000)}.</p>}
      {hint && <p>{hint}.</p>}
      {key && <p>It is {legible(key, 2000)}.</p>}
    </Banner>
  );
}

/** What was checked, when and with what. */
export function Scope({ report, checked }: { report: BundleReport; checked: Checked }) {
  const keys = report.authentic ? [report.summary.verifierKey] : checked.keys;
  return (
    <div class="card rows">
      <Facts
        items={[
          [
            'Checked at',
            <>
              <Time at={checked.at} /> UTC
            </>,
          ],
          ['Checked against', keys?.map((key) => <code class="below">{key}</code>)],
          ...(report.authentic
            ? scopeOf(report.summary)
            : [
                [
                  'Checks asked for',
                  checked.options && (checked.options.join('; ') || 'the standard ones only'),
                ] as Fact,
              ]),
        ]}
      />
    </div>
  );
}

function scopeOf(summary: BundleSummary): Fact[] {
  const { filters, period, actions, completeness, checks } = describeScope(summary);
  const entries = Object.entries(summary.counts).map(([kind, n]) => `${number(n)} ${kind}`);
  return [
    ['Checks that ran', checks],
    [
      'Log',
      <>
        {summary.origin}, at size {number(summary.size)}, as of <Time at={summary.asOf} /> UTC
        {summary.predecessor && `. Restored ${describePredecessor(summary.predecessor)}`}
      </>,
    ],
    ['Filters', legible(filters, 4000)],
    ['Period', period],
    ['Completeness', completeness],
    ['Actions', actions],
    [
      'Entries',
      `${entries.join(', ')}${summary.withheld > 0 ? `; ${number(summary.withheld)} withheld` : ''}`,
    ],
    ['Grace after a revocation', `${summary.graceSeconds} s`],
    ['Witnesses checked', summary.witnesses.map(({ name }) => name).join(', ') || 'none'],
  ];
}
