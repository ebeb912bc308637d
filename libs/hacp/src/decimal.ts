/** A non-negative amount, as a whole number of units of 10^-30, so that sums and comparisons are exact. */
export type Amount = bigint;

const PLACES = 30;

/** Reads plain decimal digits, from a string or a number. Signs, exponents, spaces and hex are not amounts. */
export function parseAmount(value: unknown): Amount | undefined {
  const text = typeof value === 'number' ? String(value) : value;
  const [, whole, fraction = ''] =
    (typeof text === 'string' && /^(\d{1,60})(?:\.(\d{1,30}))?$/.exec(text)) || [];
  return whole === undefined ? undefined : BigInt(whole + fraction.padEnd(PLACES, '0'));
}

export function formatAmount(amount: Amount): string {
  const digits = amount.toString().padStart(PLACES + 1, '0');
  return `${digits.slice(0, -PLACES)}.${digits.slice(-PLACES).replace(/0+$/, '').padEnd(2, '0')}`;
}

/** A quantity, with no more decimal places than it needs. */
export const formatCount = (count: Amount): string => formatAmount(count).replace(/\.?0+$/, '');
