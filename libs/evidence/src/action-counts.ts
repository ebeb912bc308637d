import { answers } from '#audit';
import type { AuditFacts, AuditResult } from '#rules';
import type { ActionLine } from './bundle-order.js';

/** An action is a selected Receipt, or a selected envelope with no selected Receipt. */
export interface ActionCounts {
  total: number;
  judged: number;
  /** The sum of the three below. */
  unjudged: number;
  /** ALLOWs on which some check could not be run. */
  notReplayed: number;
  /** Envelopes for which the bundle holds no Receipt from their receiver. */
  withoutReceipt: number;
  /** Envelopes whose Receipts are in the bundle, and outside its query. */
  receiptNotSelected: number;
}

/** Counts a bundle's actions. Call `see` with each envelope, and then with its other entries. */
export class ActionCounter {
  private receipts = 0;
  private readonly envelopes = { withoutReceipt: 0, receiptNotSelected: 0 };
  /** What the current envelope will count as, unless a selected Receipt follows. */
  private open?: keyof ActionCounter['envelopes'];

  /** The selected Receipts of the current envelope that do not answer it. They count only once another does. */
  private strays = 0;

  constructor(private readonly facts: () => AuditFacts) {}

  see({ entry, selected, isCopy }: ActionLine, envelope?: ActionLine): void {
    if (!envelope) this.closeEnvelope();
    if (entry.kind === 'action-envelope') {
      this.open = selected ? 'withoutReceipt' : undefined;
    } else if (entry.kind !== 'receipt') {
      return;
    } else if (
      this.open &&
      envelope?.entry.kind === 'action-envelope' &&
      !answers(entry.record, envelope.entry.record, this.facts())
    ) {
      if (selected && !isCopy) this.strays++;
    } else if (selected && !isCopy) {
      this.receipts++;
      this.open = undefined;
    } else {
      this.open &&= 'receiptNotSelected';
    }
  }

  finish({ allows, replayed }: Pick<AuditResult, 'allows' | 'replayed'>): ActionCounts {
    this.closeEnvelope();
    const unanswered = this.envelopes.withoutReceipt + this.envelopes.receiptNotSelected;
    const notReplayed = allows - replayed;
    return {
      total: this.receipts + unanswered,
      judged: this.receipts - notReplayed,
      unjudged: notReplayed + unanswered,
      notReplayed,
      ...this.envelopes,
    };
  }

  private closeEnvelope(): void {
    if (this.open) this.envelopes[this.open]++;
    else this.receipts += this.strays;
    [this.open, this.strays] = [undefined, 0];
  }
}
