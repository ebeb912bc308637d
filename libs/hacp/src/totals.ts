import { isObject } from './canonical.js';
import { parseAmount, type Amount } from './decimal.js';
import type { ActionEnvelope } from './schemas.js';

/** The constraints that bound the sum of all actions under a Decision or Mandate. They are this project's extension of HACP. */
export const TOTALS = ['maxTotalAmount', 'maxTotalQuantity', 'maxUses'] as const;
export type TotalName = (typeof TOTALS)[number];

export const ONE_USE = parseAmount(1) as Amount;

/** A total's limit, or what an action adds to it. Only an amount has a currency. */
export interface Measure {
  value: Amount;
  currency?: string;
}

export const isTotal = (name: string): name is TotalName => TOTALS.some((each) => each === name);

/** The totals among some constraints, whether or not their limits can be read. */
export const totalsIn = (constraints: Record<string, unknown>): TotalName[] =>
  TOTALS.filter((name) => Object.hasOwn(constraints, name));

/** Reads a total's limit. Nothing can be counted against one that cannot be read. */
export function limitOfTotal(name: TotalName, given: unknown): Measure | undefined {
  const limit = measureOf(name, given);
  return name === 'maxUses' && limit && limit.value % ONE_USE !== 0n ? undefined : limit;
}

/** What an action adds to a total: its parameter `amount`, its parameter `quantity`, or one use. */
export function shareOfTotal(name: TotalName, { parameters }: ActionEnvelope['action']): Measure | undefined {
  if (name === 'maxUses') return { value: ONE_USE };
  return measureOf(name, name === 'maxTotalAmount' ? parameters.amount : parameters.quantity);
}

/** Whether an action can be counted against a limit. Whether there is room left is the ledger's question. */
export function isCountable(name: TotalName, given: unknown, action: ActionEnvelope['action']): boolean {
  const [limit, share] = [limitOfTotal(name, given), shareOfTotal(name, action)];
  return limit !== undefined && share !== undefined && limit.currency === share.currency;
}

/** Whether a child's limit is the same as its parent's, or lower. */
export function isTotalWithin(name: TotalName, child: unknown, parent: unknown): boolean {
  const [lower, upper] = [limitOfTotal(name, child), limitOfTotal(name, parent)];
  return !!lower && !!upper && lower.currency === upper.currency && lower.value <= upper.value;
}

function measureOf(name: TotalName, given: unknown): Measure | undefined {
  if (name !== 'maxTotalAmount') {
    const value = parseAmount(given);
    return value === undefined ? undefined : { value };
  }
  if (!isObject(given) || typeof given.currency !== 'string') return undefined;
  const value = parseAmount(given.value);
  return value === undefined ? undefined : { currency: given.currency, value };
}
