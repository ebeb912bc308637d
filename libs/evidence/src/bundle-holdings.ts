import { decisionIdOf, type Cutoff, type FindLink } from '#rules';
import type { Checkpoint } from '#tlog';
import type { BudgetScope, OwedBudgets } from './budget-scope.js';
import type { BundleListener } from './bundle-audit.js';
import { BundleFacts } from './bundle-facts.js';
import type { EntryLine } from './bundle-format.js';
import type { ActionLine } from './bundle-order.js';
import { IndexSet } from './index-set.js';

/** How much of an entry a bundle holds. Each includes those before it. */
export type Holding = 'leaf' | 'body' | 'selected';

/** Remembers what a bundle holds, in a few bits for each entry, so that it can be compared with the whole log. */
export class BundleHoldings implements BundleListener {
  root?: Checkpoint['root'];
  /** The greatest index and the latest claimed time among the selected ALLOWs. */
  readonly lastAllow = { index: -1, time: -Infinity };
  budgets: OwedBudgets = { reservations: new Set(), allows: new Set() };
  private facts = new BundleFacts();
  private readonly allowedUnder = new Set<string>();
  private readonly indexes = { leaf: new IndexSet(), body: new IndexSet(), selected: new IndexSet() };

  line({ index, body, selected }: EntryLine): void {
    this.indexes.leaf.addIfNew(index);
    if (body) this.indexes.body.addIfNew(index);
    if (body && selected) this.indexes.selected.addIfNew(index);
  }

  action({ entry, selected }: ActionLine, envelope?: ActionLine): void {
    if (!selected || entry.kind !== 'receipt' || entry.record.verdict !== 'ALLOW') return;
    this.lastAllow.index = Math.max(this.lastAllow.index, entry.index);
    this.lastAllow.time = Math.max(this.lastAllow.time, Date.parse(entry.record.evaluatedAt));
    this.allowedUnder.add(
      (envelope?.entry.kind === 'action-envelope' ? envelope.entry : entry).record.mandateRef,
    );
  }

  end(facts: BundleFacts, { root }: Checkpoint, budgets: BudgetScope): void {
    this.budgets = budgets.owed();
    this.facts = facts;
    this.root = root;
  }

  holds(index: number, holding: Holding): boolean {
    return this.indexes[holding].has(index);
  }

  /** The Decisions under which the selected ALLOWs were given. */
  decisionsOfAllows(find: FindLink): Set<string> {
    return new Set([...this.allowedUnder].flatMap((ref) => find(ref) ?? []).map(decisionIdOf));
  }

  /** The cutoffs that the bundle's audit applied to a chain, from its entries and its signed statuses. */
  cutoffsOf(id: string): Cutoff[] {
    return this.facts.cutoffsOf(id);
  }
}
