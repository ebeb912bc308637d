import type { FindingQuery, LedgerClient } from '#client';
import { Budgets, counted, Dossier, FindingList, Note, Section, Spending, Verdict } from '#view';
import { fetchDisclosed, type Task } from '../evidence/fetch-bundle.js';
import { Load } from '../load.js';
import { hrefOf } from '../route.js';
import { AsOf } from './as-of.js';
import { LedgerUsage } from './ledger-usage.js';
import { OpenFindings } from './open-findings.js';

const MAX_FINDINGS = 10;

/** Runs `verify` on a selection in this browser, and shows its verdict, its findings and what was spent. */
export function Audit({
  ledger,
  query,
  spendingBy,
}: {
  ledger: LedgerClient;
  query: Omit<FindingQuery, 'state' | 'severity'>;
  spendingBy?: Parameters<typeof Spending>[0]['by'];
}) {
  async function audit(task: Task) {
    const dossier = new Dossier();
    const { report } = await fetchDisclosed(ledger, query, task, dossier);
    return { report, dossier, activity: dossier.activity(report.findings, report.summary.query) };
  }
  const unchecked = (
    <>
      {query.decision !== undefined && <LedgerUsage ledger={ledger} id={query.decision} />}
      <OpenFindings ledger={ledger} query={query} limit={MAX_FINDINGS} />
    </>
  );
  return (
    <Section title="Audit">
      <Load get={audit} ifTooLarge={unchecked}>
        {({ report, dossier, activity }) => (
          <>
            <Verdict report={report} />
            {activity.findings.length > 0 && (
              <FindingList findings={activity.findings.slice(0, MAX_FINDINGS)} />
            )}
            {activity.findings.length > MAX_FINDINGS && (
              <Note>
                These are the first {MAX_FINDINGS} of {counted(activity.findings.length, 'finding')}.{' '}
                <a href={hrefOf('findings', query)}>See all, live</a>
              </Note>
            )}
            <AsOf at={report.summary.asOf} />
            {spendingBy && (
              <Section title="Spending">
                {report.summary.query.parties && (
                  <p class="doubt">These totals are partial: they hold only what this token may read.</p>
                )}
                {report.summary.erased && <p class="doubt">These sums leave out what is erased.</p>}
                <Spending activity={activity} dossier={dossier} by={spendingBy} />
                <Budgets summary={report.summary} dossier={dossier} />
              </Section>
            )}
          </>
        )}
      </Load>
    </Section>
  );
}
