import type { BundleUsage } from '#evidence';
import { cut, formatAmount, formatCount, limitOfTotal, totalsIn, type TotalName } from '#hacp';
import { moneyText } from './action-words.js';

/** One total of one Decision or Mandate. Its numbers are decimal text, and are absent if the limit cannot be read. */
export interface UsageRow extends Pick<BundleUsage, 'id' | 'kind' | 'complete'> {
  total: TotalName;
  currency?: string;
  limit?: string;
  used?: string;
  left?: string;
}

export const USAGE_COLUMNS = [
  'id',
  'kind',
  'total',
  'currency',
  'limit',
  'used',
  'left',
  'complete',
] as const;

const MEMBERS = { maxTotalAmount: 'amount', maxTotalQuantity: 'quantity', maxUses: 'uses' } as const;

export const usageRowsOf = ({ id, kind, complete, limits, used, left }: BundleUsage): UsageRow[] =>
  totalsIn(limits).map((total) => {
    const limit = limitOfTotal(total, limits[total]);
    if (!limit) return { id, kind, complete, total };
    const textIn = ({ [MEMBERS[total]]: sum }: BundleUsage['left']) =>
      String(typeof sum === 'object' ? sum.value : sum);
    const { currency, value } = limit;
    const format = currency === undefined ? formatCount : formatAmount;
    return {
      id,
      kind,
      complete,
      total,
      currency,
      limit: format(value),
      used: textIn(used),
      left: textIn(left),
    };
  });

/** Such as "dec_1: maxTotalAmount USD 600.00, USD 450.00 used, USD 150.00 left". */
export function describeUsage({ id, total, currency, limit, used, left, complete }: UsageRow): string {
  const name = `${cut(id)}: ${total}`;
  if (limit === undefined) return `${name} cannot be read, so it denies every action`;
  const text = (value?: string) => (currency === undefined ? value : moneyText(currency, value));
  return complete
    ? `${name} ${text(limit)}, ${text(used)} used, ${text(left)} left`
    : `${name} ${text(limit)}, at least ${text(used)} used, at most ${text(left)} left (the bundle may not hold every action under it)`;
}
