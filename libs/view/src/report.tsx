import { describeCoverage, describePredecessor, type BundleReport, type BundleSummary } from '#evidence';
import { DelegationTree } from './delegation-tree.js';
import type { Dossier } from './dossier.js';
import { Badge, counted, Facts, inWords, Note, number, Section, Table, Time } from './parts.js';
import { Timeline } from './timeline.js';

const MAX_NOTICES = 200;
const MAX_RECEIPTS = 500;

/** What `verify` found. For a bundle that is not authentic it shows only the reason, since none of its content can be trusted. */
export function Report({ report, dossier }: { report: BundleReport; dossier: Dossier }) {
  if (!report.authentic) {
    const { code, message, line, unchecked } = report.error;
    return (
      <div class="verdict bad" role="alert">
        <h2>✕ {unchecked ? 'Not checked' : 'Not authentic'}</h2>
        <p>
          {line !== undefined && `Line ${number(line)}: `}
          {message} (<code>{code}</code>)
        </p>
      </div>
    );
  }
  const { findings, summary, passed } = report;
  const violations = findings.filter(({ severity }) => severity === 'violation').length;
  const shown = findings.slice(0, violations + MAX_NOTICES);
  const flagged = new Set(shown.map(({ index }) => index));
  const all = dossier.events().sort((a, b) => b.index - a.index);
  const events = all.filter(
    ({ isReceipt, index }, i) => i < MAX_RECEIPTS || !isReceipt || flagged.has(index),
  );
  const trees = dossier.trees();
  return (
    <>
      <div class={`verdict ${passed ? 'good' : 'bad'}`} role="status">
        <h2>
          {passed ? '✓' : '✕'} Authentic,{' '}
          {violations > 0
            ? `with ${counted(violations, 'violation')}`
            : passed
              ? 'with no violation'
              : 'but it fails the strict audit'}
        </h2>
        <p>
          {number(summary.replayed)} of {counted(summary.allows, 'ALLOW')} fully replayed.{' '}
          {counted(findings.length - violations, 'notice')}. It covers {describeCoverage(summary)}.
        </p>
      </div>
      <Scope summary={summary} />
      <Section title="Findings">
        {shown.length === 0 ? (
          <Note>None.</Note>
        ) : (
          <Table columns={['Severity', 'Finding']}>
            {shown.map(({ severity, code, message }) => (
              <tr>
                <td>
                  <Badge state={severity.toUpperCase()} />
                </td>
                <td>
                  <strong>{code}</strong>
                  <div class="words">{message}</div>
                </td>
              </tr>
            ))}
          </Table>
        )}
        {shown.length < findings.length && (
          <Note>
            {number(findings.length - shown.length)} more notices are left out. The command's --csv lists all.
          </Note>
        )}
      </Section>
      <Section title="Delegation">
        {trees.length > 0 ? (
          <DelegationTree nodes={trees} />
        ) : (
          <Note>The bundle shows no Decision or Mandate.</Note>
        )}
      </Section>
      <Section title="Timeline">
        {events.length > 0 ? (
          <Timeline events={events} />
        ) : (
          <Note>The bundle shows no Receipt or revocation.</Note>
        )}
        {events.length < all.length && (
          <Note>{number(all.length - events.length)} older Receipts with no finding above are left out.</Note>
        )}
      </Section>
    </>
  );
}

function Scope({ summary }: { summary: BundleSummary }) {
  const filters = Object.entries(summary.query).map(([name, value]) => `${name} = ${inWords(value)}`);
  const entries = Object.entries(summary.counts).map(([kind, n]) => `${number(n)} ${kind}`);
  return (
    <Section title="Scope">
      <div class="card rows">
        <Facts
          items={[
            ['Checked against', <code>{summary.verifierKey}</code>],
            [
              'Log',
              <>
                {summary.origin}, at size {number(summary.size)}, as of <Time at={summary.asOf} /> UTC
                {summary.predecessor && `. Restored ${describePredecessor(summary.predecessor)}`}
              </>,
            ],
            [
              'Selection',
              `${filters.join('; ') || 'no filter'}${summary.wholeLog ? ' (the bundle holds the whole log)' : ''}`,
            ],
            [
              'Entries',
              `${entries.join(', ')}${summary.withheld > 0 ? `; ${number(summary.withheld)} withheld` : ''}`,
            ],
            ['Grace after a revocation', `${summary.graceSeconds} s`],
            ['Witnesses checked', summary.witnesses.map(({ name }) => name).join(', ') || 'none'],
            ['Human answers linked', number(summary.linkedEvidence.length)],
          ]}
        />
      </div>
    </Section>
  );
}
