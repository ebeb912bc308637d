import {
  ACTOR_VALUES,
  chainRefOf,
  decisionIdOf,
  hasTotals,
  isUnderAny,
  leadsTo,
  linksOf,
  walkChain,
  type AuditedUsage,
  type LinkEntry,
} from '#rules';
import type { BundleStatement } from './bundle-format.js';
import type { ActionLine } from './bundle-order.js';
import type { BundleUsage } from './bundle-report.js';
import { limitsOf } from './bundle-scope.js';

type Query = BundleStatement['query'];
type Find = (id: string) => LinkEntry | undefined;

/** The ids of the Decisions and Mandates for whose totals a bundle must hold more than its query selects. */
export interface OwedBudgets {
  /** Those with a total in the chain of a selected action. It must hold every reservation under them. */
  reservations: Set<string>;
  /** Those of them under which something is reserved. It must hold every ALLOW under them too, earlier and later. */
  allows: Set<string>;
}

/** Works out which totals a bundle has promised in full. Call `see` with each entry of each action. */
export class BudgetScope {
  private readonly selectedUnder = new Set<string>();
  private readonly reservedUnder = new Set<string>();

  /** Actions can name any number of Mandates that do not exist, so only those that `find` knows are remembered. */
  constructor(private readonly find: Find) {}

  see({ entry, selected }: ActionLine, envelope?: ActionLine): void {
    for (const ref of [chainRefOf(entry), envelope && chainRefOf(envelope.entry)]) {
      if (ref === undefined || !this.find(ref)) continue;
      if (selected) this.selectedUnder.add(ref);
      if (entry.kind === 'reservation') this.reservedUnder.add(ref);
    }
  }

  owed(): OwedBudgets {
    const budgetsAbove = (refs: Set<string>) =>
      [...refs]
        .flatMap((ref) => linksOf(walkChain(ref, this.find)))
        .flatMap(({ id, entry }) => (hasTotals(entry.record) ? id : []));
    const reservations = new Set(budgetsAbove(this.selectedUnder));
    return {
      reservations,
      allows: new Set(budgetsAbove(this.reservedUnder).filter((id) => reservations.has(id))),
    };
  }

  /** Says of each sum whether it is the whole of it. */
  scoped(usage: readonly AuditedUsage[], query: Query): BundleUsage[] {
    const isComplete = this.completeness(query);
    return usage.flatMap((each) => {
      const link = this.find(each.id);
      return link ? { ...each, kind: link.kind, complete: isComplete(link) } : [];
    });
  }

  /** Gives a test of whether a bundle with this query holds everything that counts against a Decision's or Mandate's totals. */
  private completeness(query: Query): (link: LinkEntry) => boolean {
    const { allows } = this.owed();
    const { find } = this;
    return (link) => {
      const owners = ACTOR_VALUES.principal({ kind: link.kind, refs: [link.id] }, find);
      if (query.parties && !query.parties.some((party) => owners.includes(party))) return false;
      const leavesNothingOut: Record<string, boolean> = {
        parties: true,
        principal: owners.some((owner) => owner === query.principal),
        decision: query.decision === decisionIdOf(link),
        under: link.kind === 'mandate' && leadsTo({ under: query.under }, [link.id], find),
      };
      return limitsOf(query).every(([name]) => leavesNothingOut[name]) || isUnderAny(allows, [link.id], find);
    };
  }
}
