import type { BundleReport, BundleSummary } from '#evidence';
import type { Decision } from '#hacp';
import { groupBy } from '#rules';
import { Budgets } from './budgets.js';
import { citationsIn, type Citation } from './citations.js';
import { DelegationTree } from './delegation-tree.js';
import type { Activity, Dossier, TreeNode } from './dossier.js';
import { FindingList } from './finding-list.js';
import { Badge, Note, Section, Table } from './parts.js';
import { Spending } from './spending.js';
import { Tie } from './tie.js';
import { Timeline } from './timeline.js';
import { Scope, Verdict, type Checked } from './verdict.js';
import { legible, number } from './words.js';

const MAX_NOTICES = 200;
const MAX_ACTIONS = 500;

/** What `verify` found. For a bundle that is not authentic it shows none of the content, since none can be trusted. */
export const Report = ({
  report,
  dossier,
  checked,
}: {
  report: BundleReport;
  dossier: Dossier;
  checked: Checked;
}) => (
  <>
    <Verdict report={report} />
    <Section title="Scope">
      <Scope report={report} checked={checked} />
    </Section>
    {report.authentic && (
      <Content
        summary={report.summary}
        dossier={dossier}
        activity={dossier.activity(report.findings, report.summary.query)}
      />
    )}
  </>
);

interface ContentProps {
  summary: BundleSummary;
  dossier: Dossier;
  activity: Activity;
}

function Content({ summary, dossier, activity }: ContentProps) {
  const violations = activity.findings.filter(({ severity }) => severity === 'violation').length;
  const findings = activity.findings.slice(0, violations + MAX_NOTICES);
  const flagged = new Set(findings.map(({ index }) => index));
  const newest = activity.events.length - MAX_ACTIONS;
  const actions = activity.events.filter(({ index }, i) => i >= newest || flagged.has(index));
  const events = [...actions, ...dossier.cutoffs(Date.parse(summary.asOf))];
  const trees = dossier.trees(summary.wholeLog);
  const isPartial = !holdsEveryMandate(summary);
  return (
    <>
      <Section title="Findings">
        {findings.length > 0 ? (
          <FindingList findings={findings} />
        ) : (
          <Note>
            {summary.actions.judged > 0 ? 'None, within the scope above.' : 'No action was judged.'}
            {summary.erased && ' Nothing can be said of what is erased.'}
          </Note>
        )}
        {findings.length < activity.findings.length && (
          <Note>
            {number(activity.findings.length - findings.length)} more notices are left out. The command's
            --csv lists all.
          </Note>
        )}
      </Section>
      <Section title="Spending">
        {summary.erased && <p class="doubt">These sums leave out what is erased.</p>}
        <Spending activity={activity} dossier={dossier} by={['decisionId']} />
        <Budgets summary={summary} dossier={dossier} />
      </Section>
      <Section title="Delegation">
        {isPartial && (
          <p class="doubt">
            This view is partial: the bundle holds only what its selection needs. Other Mandates, revocations
            and compromised keys may exist.
          </p>
        )}
        {trees.length > 0 ? (
          <DelegationTree nodes={trees} isPartial={isPartial} />
        ) : (
          <Note>The bundle shows no Decision or Mandate.</Note>
        )}
        {!summary.wholeLog && trees.length > 0 && (
          <Note>
            The bundle holds only its signers' keys. Where a holder's keys are unknown, one may be
            compromised.
          </Note>
        )}
      </Section>
      <Evidence trees={trees} summary={summary} dossier={dossier} />
      <Section title="Timeline">
        {events.length > 0 ? (
          <Timeline events={events} />
        ) : (
          <Note>The bundle shows no action or revocation.</Note>
        )}
        {actions.length < activity.events.length && (
          <Note>
            {number(activity.events.length - actions.length)} older actions with no finding above are left
            out.
          </Note>
        )}
      </Section>
    </>
  );
}

/** Only these filters select everything under each Decision that they select. */
const WHOLE_TREES = ['decision', 'principal', 'clock', 'disclose'];

const holdsEveryMandate = ({ wholeLog, query }: BundleSummary): boolean =>
  wholeLog || Object.keys(query).every((name) => WHOLE_TREES.includes(name));

function Evidence({ trees, summary, dossier }: { trees: TreeNode[] } & Omit<ContentProps, 'activity'>) {
  const decisions = trees
    .map(({ record }) => record)
    .filter((record): record is Decision => record.type === 'decision');
  const citationsOf = citationsIn(summary, dossier);
  const ties = groupBy(summary.confirmations, ({ decisionId }) => decisionId);
  const rows = decisions.flatMap((decision) =>
    [
      ...ties.of(decision.id).map((tie) => <Tie tie={tie} />),
      ...citationsOf(decision).map((citation) => <Cited {...citation} />),
    ].map((evidence) => ({ cells: [<q>{legible(decision.intent.statement)}</q>, evidence] })),
  );
  return rows.length === 0 ? null : (
    <Section title="What the Decisions cite">
      <Table columns={['Decision', 'Evidence']} rows={rows} />
    </Section>
  );
}

function Cited({ evidence, index, record }: Citation) {
  if (index === undefined)
    return (
      <>
        <Badge tone="plain" label="not in the log" /> <bdi>{legible(evidence.mediaType)}</bdi>{' '}
        <code class="below">{legible(evidence.digest)}</code>
      </>
    );
  if (!record?.entry)
    return (
      <>
        <Badge tone="unsure" label="withheld or erased" /> Co-Op entry {number(index)}
      </>
    );
  return (
    <>
      Co-Op entry {number(index)}, by the {record.entry.actor.toLowerCase()}
      <pre>{legible(JSON.stringify(record.entry.payload), 2000)}</pre>
    </>
  );
}
