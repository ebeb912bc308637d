import { cut, formatAmount, isObject, parameterOf, parseAmount, type Amount } from '#hacp';
import { linksOf, type Chain } from '../chain.js';
import { finding, type Finding } from './finding.js';
import type { Action, LinkEntry } from './record.js';

const MAX_NAMED = 100;

interface Total {
  limit: Amount;
  currency: string;
  sum: Amount;
  count: number;
  receipts: string[];
  /** The root Mandate of the first action, and whether any action had another. */
  root?: string;
  hasSeveralRoots: boolean;
  selected: boolean;
}

/** HACP's `maxAmount` limits each action. This adds them up, across receivers and sub-agents, as a person would. */
export class Totals {
  private readonly totals = new Map<LinkEntry, Total | undefined>();
  private readonly byChain = new WeakMap<Chain<LinkEntry>, Total[]>();

  add({ id, envelope, selected }: Action, chain: Chain<LinkEntry>): void {
    const given = envelope && parameterOf(envelope.action, 'amount');
    const amount = isObject(given) ? parseAmount(given.value) : undefined;
    if (!isObject(given) || amount === undefined) return;
    for (const total of this.totalsOf(chain)) {
      // An action that is over the limit by itself has a finding of its own.
      if (total.currency !== given.currency || amount > total.limit) continue;
      total.sum += amount;
      total.selected ||= selected;
      if (total.count === 0) total.root = chain.mandates[0]?.id;
      else total.hasSeveralRoots ||= total.root !== chain.mandates[0]?.id;
      if (total.count++ < MAX_NAMED) total.receipts.push(id);
    }
  }

  *findings(): Generator<Finding> {
    for (const [{ id, kind, entry }, total] of this.totals) {
      // A Decision with one root Mandate would only repeat that Mandate's finding.
      if (!total?.selected || total.sum <= total.limit || (kind === 'decision' && !total.hasSeveralRoots))
        continue;
      const [sum, limit] = [total.sum, total.limit].map(
        (amount) => `${cut(total.currency)} ${formatAmount(amount)}`,
      );
      const message = `${total.count} actions allowed under ${cut(id)} add up to ${sum}. Each is within its limit of ${limit}, and their total is not.`;
      yield finding('TOTAL_EXCEEDS_MANDATE', { id, index: entry.index }, total.receipts, message);
    }
  }

  /** The totals of those links of a chain that have a limit. */
  private totalsOf(chain: Chain<LinkEntry>): Total[] {
    const known = this.byChain.get(chain);
    if (known) return known;
    const totals = linksOf(chain).flatMap((link) => {
      if (!this.totals.has(link)) this.totals.set(link, emptyTotal(link));
      return this.totals.get(link) ?? [];
    });
    this.byChain.set(chain, totals);
    return totals;
  }
}

function emptyTotal({ entry }: LinkEntry): Total | undefined {
  const { maxAmount } = entry.record.constraints;
  const limit = isObject(maxAmount) ? parseAmount(maxAmount.value) : undefined;
  if (!isObject(maxAmount) || typeof maxAmount.currency !== 'string' || limit === undefined) return undefined;
  return {
    limit,
    currency: maxAmount.currency,
    sum: 0n,
    count: 0,
    receipts: [],
    root: undefined,
    hasSeveralRoots: false,
    selected: false,
  };
}
