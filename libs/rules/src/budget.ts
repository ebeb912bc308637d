import { z } from 'zod';
import {
  formatAmount,
  formatCount,
  isCountable,
  isTotalWithin,
  limitOfTotal,
  MoneyValue,
  ONE_USE,
  parseAmount,
  shareOfTotal,
  TOTALS,
  totalsIn,
  type ActionEnvelope,
  type ActionOutcome,
  type Amount,
  type TotalName,
} from '#hacp';

// The arithmetic of totals. The sequencer, the audit and every page that shows a budget call it.

type Constraints = Record<string, unknown>;

/** Sums under one Decision or Mandate, by the total that bounds each. The amount is in the currency of its `maxTotalAmount`. */
export type Tally = Readonly<Record<TotalName, Amount>>;

export const tallyOf = (valueOf: (name: TotalName) => Amount): Tally => ({
  maxTotalAmount: valueOf('maxTotalAmount'),
  maxTotalQuantity: valueOf('maxTotalQuantity'),
  maxUses: valueOf('maxUses'),
});

export const EMPTY_TALLY = tallyOf(() => 0n);
export const addTally = (a: Tally, b: Tally): Tally => tallyOf((name) => a[name] + b[name]);
export const subtractTally = (a: Tally, b: Tally): Tally => tallyOf((name) => a[name] - b[name]);
export const lowerTally = (a: Tally, b: Tally): Tally => tallyOf((name) => (a[name] < b[name] ? a : b)[name]);

export const hasTotals = ({ constraints }: { constraints: Constraints }): boolean =>
  totalsIn(constraints).length > 0;

/** What an action adds under a Decision or Mandate with these constraints. What cannot be counted adds nothing. */
export const chargeOf = (constraints: Constraints, { action }: ActionEnvelope): Tally =>
  tallyOf((name) =>
    name === 'maxTotalAmount' && !isCountable(name, constraints[name], action)
      ? 0n
      : (shareOfTotal(name, action)?.value ?? 0n),
  );

/** The totals that these sums are over. Reaching a limit exactly is allowed. */
export const passedTotals = (constraints: Constraints, used: Tally): TotalName[] =>
  totalsIn(constraints).filter((name) => {
    const limit = limitOfTotal(name, constraints[name]);
    return limit !== undefined && used[name] > limit.value;
  });

/** Whether an outcome ends the question. Only a verifier's first such outcome for an envelope counts. */
export const settles = ({ result }: Pick<ActionOutcome, 'result'>): boolean => result !== 'UNKNOWN';

type Ending = Pick<ActionOutcome, 'result' | 'amount'>;

/** Whether an outcome's final amount, if it has one, is in the envelope's currency and no higher than its amount. */
export const isFinalAmountValid = ({ action }: ActionEnvelope, outcome: Pick<Ending, 'amount'>): boolean =>
  isWithinAsked(action.parameters.amount, outcome);

/** The same, given only the envelope's parameter `amount`. */
export const isWithinAsked = (asked: unknown, { amount }: Pick<Ending, 'amount'>): boolean =>
  amount === undefined || isTotalWithin('maxTotalAmount', amount, asked);

/** What an outcome gives back of `chargeOf`: all if it failed, the difference if it cost less, and otherwise nothing. */
export const refundOf = (constraints: Constraints, envelope: ActionEnvelope, outcome: Ending): Tally =>
  refundOfCharge(chargeOf(constraints, envelope), envelope.action.parameters.amount, outcome);

/** The same, given only the charge and the envelope's parameter `amount`. */
export function refundOfCharge(charge: Tally, asked: unknown, outcome: Ending): Tally {
  if (outcome.result === 'FAILED') return charge;
  const isLower = outcome.result === 'SUCCEEDED' && isWithinAsked(asked, outcome);
  const final = isLower ? parseAmount(outcome.amount?.value) : undefined;
  if (final === undefined || charge.maxTotalAmount === 0n) return EMPTY_TALLY;
  return { ...EMPTY_TALLY, maxTotalAmount: charge.maxTotalAmount - final };
}

/** Reads a sum, which may have more digits than any one amount. */
export function parseSum(given: string | number | undefined): Amount | undefined {
  const [, whole, fraction] = /^(\d{1,100})(\.\d+)?$/.exec(String(given)) ?? [];
  const part = fraction === undefined ? 0n : parseAmount(`0${fraction}`);
  return whole === undefined || part === undefined ? undefined : BigInt(whole) * ONE_USE + part;
}

const ExactNumber = z
  .union([z.number(), z.string()])
  .describe('A number, or decimal text if a number cannot hold it exactly');
const Sums = z.object({ amount: MoneyValue, quantity: ExactNumber, uses: ExactNumber });

/** How much of a Decision's or Mandate's totals is used. */
export const Usage = z.object({
  limits: z.partialRecord(z.enum(TOTALS), z.unknown()).describe('Its totals, as they were signed'),
  used: Sums.partial({ amount: true }).describe('`amount` is there if it has a `maxTotalAmount`'),
  left: Sums.partial().describe('For each limit. A total further up the chain may leave less'),
});
export type Usage = z.infer<typeof Usage>;

/** Sums as people and programs are shown them. A limit that is passed, or cannot be read, leaves nothing. */
export function usageOf(constraints: Constraints, used: Tally): Usage {
  const names = totalsIn(constraints);
  const { currency } = limitOfTotal('maxTotalAmount', constraints.maxTotalAmount) ?? {};
  const money = (value: Amount) =>
    currency === undefined ? {} : { amount: { currency, value: formatAmount(value) } };
  const left = tallyOf((name) => {
    const limit = limitOfTotal(name, constraints[name])?.value ?? 0n;
    return limit > used[name] ? limit - used[name] : 0n;
  });
  return {
    limits: Object.fromEntries(names.map((name) => [name, constraints[name]])),
    used: {
      ...money(used.maxTotalAmount),
      quantity: exactNumber(used.maxTotalQuantity),
      uses: exactNumber(used.maxUses),
    },
    left: {
      ...money(left.maxTotalAmount),
      ...(names.includes('maxTotalQuantity') && { quantity: exactNumber(left.maxTotalQuantity) }),
      ...(names.includes('maxUses') && { uses: exactNumber(left.maxUses) }),
    },
  };
}

function exactNumber(count: Amount): number | string {
  const text = formatCount(count);
  return String(Number(text)) === text ? Number(text) : text;
}
