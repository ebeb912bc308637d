import type { TotalName } from '#hacp';
import { addTally, EMPTY_TALLY, lowerTally, passedTotals, subtractTally, type Tally } from '../budget.js';
import type { BudgetStep } from './budget-steps.js';
import type { LinkEntry } from './record.js';

/** For each total, the log index of an ALLOW. */
type Pointers = Partial<Record<TotalName, number>>;

/** What is used under one Decision or Mandate that has totals. */
export interface Sums {
  /** The same as the sequencer's. */
  reserved: Tally;
  unreserved: Tally;
  /** The part of `unreserved` that comes from ALLOWs which are not over budget. */
  fitting: Tally;
  /** The head of a linked list of those ALLOWs, latest first. It may still hold some that no longer fit, or add nothing. */
  latest: Pointers;
}

/** How one unreserved ALLOW, or one reservation that is over budget, stands under one link. */
export interface Share {
  /** What it adds to `unreserved`. */
  held: Tally;
  /** The next in the list that starts at `latest`. */
  earlier?: Pointers;
  /** The totals that were passed with it. This is never undone. */
  passed?: TotalName[];
}

/** The highest link whose totals an entry passed. */
export interface Excess {
  link: LinkEntry;
  totals: TotalName[];
}

const NO_SUMS: Sums = { reserved: EMPTY_TALLY, unreserved: EMPTY_TALLY, fitting: EMPTY_TALLY, latest: {} };

/**
 * Adds up the steps under each total, and notes who passes one. An unreserved ALLOW is over budget if the sum is past a
 * total with it. If a reservation takes the sum past, the latest unreserved ALLOWs are, until the others fit.
 * An ALLOW leaves each list once at most, so a step costs a constant amount on average.
 */
export class Budgets {
  /** By the link's log index. */
  readonly sums = new Map<number, Sums>();
  /** By the entry's log index, and then the link's. */
  readonly shares = new Map<number, Map<number, Share>>();

  sumsOf({ entry }: LinkEntry): Sums {
    return this.sums.get(entry.index) ?? NO_SUMS;
  }

  excessOf(index: number, links: readonly LinkEntry[]): Excess | undefined {
    for (const link of links) {
      const totals = this.shareOf(index, link)?.passed;
      if (totals) return { link, totals };
    }
    return undefined;
  }

  /**
   * Takes the next step, in the order of `inStepOrder`. It yields the log index of each entry whose shares it is about
   * to read or change, so that a caller who stores them elsewhere can load them.
   */
  *take({ kind, tally, links, index }: BudgetStep): Generator<number, void> {
    if (kind === 'allow' || kind === 'lower') yield index;
    for (const link of links) {
      const sums = this.sums.get(link.entry.index) ?? { ...NO_SUMS };
      this.sums.set(link.entry.index, sums);
      if (kind === 'reserve') yield* this.reserve(link, sums, tally, index);
      else if (kind === 'refund') sums.reserved = subtractTally(sums.reserved, tally);
      else if (kind === 'allow') this.allow(link, sums, tally, index);
      else this.lower(link, sums, tally, index);
    }
  }

  private *reserve(link: LinkEntry, sums: Sums, tally: Tally, index: number): Generator<number, void> {
    sums.reserved = addTally(sums.reserved, tally);
    const passed = passedBy(link, sums.reserved, tally);
    if (passed.length > 0) {
      yield index;
      this.setShare(index, link, { held: EMPTY_TALLY, passed });
    }
    for (;;) {
      const crowded = passedBy(link, addTally(sums.reserved, sums.fitting), sums.fitting);
      const [name] = crowded;
      const latest = name && sums.latest[name];
      if (name === undefined || latest === undefined) return;
      yield latest;
      const share = this.shareOf(latest, link) as Share;
      sums.latest = { ...sums.latest, [name]: share.earlier?.[name] };
      if (share.passed || share.held[name] === 0n) continue;
      share.passed = crowded.filter((each) => share.held[each] > 0n);
      sums.fitting = subtractTally(sums.fitting, share.held);
    }
  }

  private allow(link: LinkEntry, sums: Sums, held: Tally, index: number): void {
    sums.unreserved = addTally(sums.unreserved, held);
    const passed = passedBy(link, addTally(sums.reserved, sums.unreserved), held);
    if (passed.length > 0) return this.setShare(index, link, { held, passed });
    this.setShare(index, link, { held, earlier: sums.latest });
    sums.fitting = addTally(sums.fitting, held);
    sums.latest = { maxTotalAmount: index, maxTotalQuantity: index, maxUses: index };
  }

  private lower(link: LinkEntry, sums: Sums, atMost: Tally, index: number): void {
    const share = this.shareOf(index, link) as Share;
    const released = subtractTally(share.held, lowerTally(share.held, atMost));
    share.held = subtractTally(share.held, released);
    sums.unreserved = subtractTally(sums.unreserved, released);
    if (!share.passed) sums.fitting = subtractTally(sums.fitting, released);
  }

  private shareOf(index: number, { entry }: LinkEntry): Share | undefined {
    return this.shares.get(index)?.get(entry.index);
  }

  private setShare(index: number, { entry }: LinkEntry, share: Share): void {
    this.shares.set(index, (this.shares.get(index) ?? new Map<number, Share>()).set(entry.index, share));
  }
}

/** The totals that a sum is past, and to which a part of it adds something. */
const passedBy = ({ entry }: LinkEntry, sum: Tally, part: Tally): TotalName[] =>
  passedTotals(entry.record.constraints, sum).filter((name) => part[name] > 0n);
