import { formatAmount, formatCount, limitOfTotal, totalsIn, type Amount, type TotalName } from '#hacp';
import { parseSum, type Usage } from '#rules';
import { grouped, money } from './words.js';

/** What each limit on a number is called wherever a person sets or reads it. The totals come first. */
export const LIMIT_LABELS = {
  maxTotalAmount: 'Most for all actions together',
  maxTotalQuantity: 'Most items in all actions together',
  maxUses: 'Most actions altogether',
  maxAmount: 'Most for each action',
  maxQuantity: 'Most items in each action',
} as const;

export const ONLY_IF_RESERVED =
  'A total binds only receivers that reserve with the ledger before they act. Older receivers hold each action for review instead, and an agent can talk them out of that. They also refuse a sub-agent that was given a lower total amount.';

/** How much of one total is used. */
export interface UsageLine {
  name: TotalName;
  /** What is added up: Amount, Items or Actions. */
  label: string;
  limit: string;
  used: string;
  left: string;
  /** All three in a sentence. */
  text: string;
  /** The used part of the limit, from 0 to 1, for a meter. */
  share: number;
  isUsed: boolean;
  /** Whether a total further up the chain leaves less than its own does. */
  isBoundedAbove: boolean;
  state: 'open' | 'used up' | 'passed';
}

const SUMS = {
  maxTotalAmount: { member: 'amount', label: 'Amount' },
  maxTotalQuantity: { member: 'quantity', label: 'Items' },
  maxUses: { member: 'uses', label: 'Actions' },
} as const;

/**
 * A line for each total that can be read. `above` holds the usage of the Decision and Mandates further up the chain,
 * since a sub-agent has no more room than any of them.
 *
 * @example
 * usageInWords(await ledger.usage(id))[0].text; // 'USD 12,000.00 of USD 30,000.00 used, USD 18,000.00 left'
 */
export function usageInWords(usage: Usage, above: readonly Usage[] = []): UsageLine[] {
  return totalsIn(usage.limits).flatMap((name) => {
    const own = sumsOf(name, usage);
    if (!own) return [];
    const room = above
      .map((each) => sumsOf(name, each))
      .reduce((least, sums) => (sums && sums.room < least ? sums.room : least), own.room);
    const inWords = (value: Amount) =>
      own.currency === undefined ? grouped(formatCount(value)) : money(own.currency, formatAmount(value));
    const [limit, used, left] = [inWords(own.limit), inWords(own.used), inWords(room)];
    const isPassed = own.used > own.limit;
    const rest = isPassed
      ? `${inWords(own.used - own.limit)} over the limit`
      : `${room === 0n ? 'nothing' : left} left${room < own.room ? ' under a total further up' : ''}`;
    return {
      ...{ name, label: SUMS[name].label, limit, used, left },
      text: `${used} of ${limit} used, ${rest}`,
      share: own.room === 0n ? 1 : Number((1000n * own.used) / own.limit) / 1000,
      isUsed: own.used > 0n,
      isBoundedAbove: room < own.room,
      state: isPassed ? 'passed' : room === 0n ? 'used up' : 'open',
    };
  });
}

function sumsOf(name: TotalName, usage: Usage) {
  const limit = limitOfTotal(name, usage.limits[name]);
  const given = usage.used[SUMS[name].member];
  const used = parseSum(typeof given === 'object' ? given.value : given);
  if (!limit || used === undefined) return undefined;
  const room = limit.value > used ? limit.value - used : 0n;
  return { currency: limit.currency, limit: limit.value, used, room };
}
