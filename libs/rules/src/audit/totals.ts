import { cut, type Amount } from '#hacp';
import { amountOf, describeMoney, moneyOf, type Money } from '../action-summary.js';
import { linksOf, type Chain } from '../chain.js';
import { finding, type Finding } from './finding.js';
import type { Action, LinkEntry } from './record.js';

// HACP's `maxAmount` limits each action. These add the actions up, across receivers and sub-agents, as a person would.

const MAX_NAMED = 100;

/** The ALLOWs under one Decision or Mandate. */
export interface Total {
  sum: Amount;
  count: number;
  /**
   * The sum of the log indexes of the actions' root Mandates, and of their squares. They tell whether all the roots
   * are the same one, and unlike a flag they can be corrected when a late parent changes an action's root.
   */
  roots: bigint;
  rootSquares: bigint;
  /** The log indexes of its first Receipts, in order. */
  named: number[];
}

export const emptyTotal = (): Total => ({ sum: 0n, count: 0, roots: 0n, rootSquares: 0n, named: [] });

/** What one ALLOW adds to the total of one link. */
export interface Charge {
  link: LinkEntry;
  amount: Amount;
  /** The log indexes of the Receipt, and of its chain's root Mandate or else 0. */
  receipt: number;
  root: number;
}

const limits = new WeakMap<LinkEntry, Money | undefined>();

/** A `maxTotalAmount` says what the sum may be, so `maxAmount` is then surely meant for each action. */
const readLimit = (constraints: Record<string, unknown>): Money | undefined =>
  Object.hasOwn(constraints, 'maxTotalAmount') ? undefined : moneyOf(constraints.maxAmount);

function limitOf(link: LinkEntry): Money | undefined {
  if (!limits.has(link)) limits.set(link, readLimit(link.entry.record.constraints));
  return limits.get(link);
}

/** An action that is over a limit by itself has a finding of its own, and is not counted against that limit. */
export function chargesOf({ envelope, index }: Action, chain: Chain<LinkEntry>): Charge[] {
  const money = envelope && amountOf(envelope);
  if (!money) return [];
  const root = chain.mandates[0]?.entry.index ?? 0;
  return linksOf(chain).flatMap((link) => {
    const limit = limitOf(link);
    const counts = limit?.currency === money.currency && money.value <= limit.value;
    return counts ? [{ link, amount: money.value, receipt: index, root }] : [];
  });
}

/** Adds a charge or, with the sign -1, takes it back so that it can be added again under a longer chain. */
export function addCharge(total: Total, { amount, receipt, root }: Charge, sign: 1 | -1 = 1): void {
  total.sum += BigInt(sign) * amount;
  total.count += sign;
  total.roots += BigInt(sign * root);
  total.rootSquares += BigInt(sign * root) * BigInt(root);
  const place = total.named.findLastIndex((index) => index <= receipt) + 1;
  if (place < MAX_NAMED && total.named[place - 1] !== receipt)
    total.named = total.named.toSpliced(place, 0, receipt).slice(0, MAX_NAMED);
}

export function isExceeded(link: LinkEntry, { sum, count, roots, rootSquares }: Total): boolean {
  if (sum <= (limitOf(link)?.value ?? sum)) return false;
  // A Decision with one root Mandate would only repeat that Mandate's finding.
  return link.kind === 'mandate' || BigInt(count) * rootSquares !== roots * roots;
}

/** `receiptIds` are those of `total.named`. */
export function totalFinding(link: LinkEntry, total: Total, receiptIds: string[]): Finding {
  const { currency = '', value = 0n } = limitOf(link) ?? {};
  const [sum, limit] = [total.sum, value].map((amount) => describeMoney({ currency, value: amount }));
  const message = `${total.count} actions allowed under ${cut(link.id)} add up to ${sum}. Each is within its limit of ${limit}, and their total is not. An action that is over the limit by itself is not counted.`;
  return finding('TOTAL_EXCEEDS_MANDATE', { id: link.id, index: link.entry.index }, receiptIds, message);
}

/** The totals of a bundle. */
export class Totals {
  private readonly totals = new Map<LinkEntry, Total & { selected?: boolean }>();
  /** The ids of the Receipts that a total has named, by log index. */
  private readonly ids = new Map<number, string>();

  add(action: Action, chain: Chain<LinkEntry>): void {
    for (const charge of chargesOf(action, chain)) {
      let total = this.totals.get(charge.link);
      if (!total) this.totals.set(charge.link, (total = emptyTotal()));
      addCharge(total, charge);
      total.selected ||= action.selected;
      if (action.index <= (total.named.at(-1) ?? 0)) this.ids.set(action.index, action.id);
    }
  }

  *findings(): Generator<Finding> {
    for (const [link, total] of this.totals)
      if (total.selected && isExceeded(link, total))
        yield totalFinding(
          link,
          total,
          total.named.map((index) => this.ids.get(index) ?? ''),
        );
  }
}
