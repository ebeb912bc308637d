import { Severity } from '#api';
import type { Findings } from '../../features/findings/index.js';
import { shared, type Collectors, type Sample } from '#service';

type Counts = { code: string; severity: string; count: number }[];

/** These are about the whole ledger, so every replica gives the same values. */
export function collectFindings(
  metrics: Collectors,
  findings: Findings,
  logSize: () => Promise<number>,
): void {
  const progress = shared(() => findings.progress());
  metrics.labelled('gauge', 'findings_open', 'Findings that are open now', ['severity', 'code'], async () =>
    (await progress()).open.map(({ severity, code, count }) => [{ severity, code }, count]),
  );
  metrics.labelled(
    'counter',
    'findings_opened_total',
    'Findings that were ever opened',
    ['severity'],
    async () => bySeverity((await progress()).opened),
  );
  metrics.gauge(
    'findings_judged_entries',
    'Entries that have been judged',
    async () => (await progress()).judged,
  );
  metrics.gauge('findings_lag_entries', 'Entries that are yet to be judged', async () => {
    const { judged } = await progress();
    return Math.max(0, (await logSize()) - judged);
  });
}

/** Each severity has a series from the start. Prometheus sees no increase in one that first appears with the value 1. */
const bySeverity = (counts: Counts): Sample[] =>
  Severity.options.map((severity) => [
    { severity },
    counts.reduce((sum, each) => sum + (each.severity === severity ? each.count : 0), 0),
  ]);
