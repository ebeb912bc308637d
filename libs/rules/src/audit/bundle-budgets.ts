import { addTally, hasTotals, usageOf, type Usage } from '../budget.js';
import { budgetFindings, type Claim } from './budget-findings.js';
import { inStepOrder, type BudgetStep } from './budget-steps.js';
import { Budgets } from './budgets.js';
import type { Finding } from './finding.js';
import type { LinkEntry } from './record.js';

/** How much of one Decision's or Mandate's totals the entries of a bundle use. `used` is the sum of the other two. */
export interface AuditedUsage extends Usage {
  id: string;
  /** By reservations. If the bundle holds all of them, it is what an honest ledger's usage route gives. */
  reserved: Usage['used'];
  /** By ALLOWs that have no reservation, which the sequencer does not count. */
  unreserved: Usage['used'];
}

/** Collects the steps of a bundle, whose actions come in any order, and takes them in the log's order at its end. */
export class BundleBudgets {
  readonly steps: BudgetStep[] = [];
  readonly claims: Claim[] = [];

  /** `links` are Decisions and Mandates to report on, even if nothing was done under them. */
  finish(links: Iterable<LinkEntry>): { findings: Finding[]; usage: AuditedUsage[] } {
    const budgets = new Budgets();
    const limited = new Map<number, LinkEntry>();
    for (const link of links) if (hasTotals(link.entry.record)) limited.set(link.entry.index, link);
    for (const step of this.steps.sort(inStepOrder)) {
      // Every share is in memory, so nothing has to be loaded on the way.
      Array.from(budgets.take(step));
      for (const link of step.links) limited.set(link.entry.index, link);
    }
    return {
      findings: this.claims.flatMap((claim) => budgetFindings(claim, budgets)),
      usage: [...limited].sort(([a], [b]) => a - b).map(([, link]) => usageUnder(link, budgets)),
    };
  }
}

function usageUnder(link: LinkEntry, budgets: Budgets): AuditedUsage {
  const { constraints } = link.entry.record;
  const { reserved, unreserved } = budgets.sumsOf(link);
  return {
    id: link.id,
    ...usageOf(constraints, addTally(reserved, unreserved)),
    reserved: usageOf(constraints, reserved).used,
    unreserved: usageOf(constraints, unreserved).used,
  };
}
