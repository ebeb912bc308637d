import { cut, formatAmount, isObject } from '#hacp';
import { moneyOf } from '#rules';

export function utc(time: string | number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return cut(String(time));
  return date
    .toISOString()
    .replace('T', ' ')
    .replace(/\.\d+Z$/, '');
}

export const number = (n: number): string => n.toLocaleString('en');

export const capitalized = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

/** Spells out control and format characters, with which one name could be made to look like another. */
export const legible = (text: string, length = 200): string =>
  cut(text, length).replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`,
  );

/** Groups the digits as text, since a float would round a large amount. */
export const grouped = (decimal: string): string =>
  decimal.replace(/^\d+/, (whole) => BigInt(whole).toLocaleString('en'));

export const money = (currency: string, amount: string): string =>
  `${legible(currency, 20)} ${grouped(amount)}`;

/** Any JSON value, briefly. */
export function inWords(value: unknown): string {
  if (Array.isArray(value)) return value.map(inWords).join(', ');
  const sum = isObject(value) && Object.keys(value).length === 2 && moneyOf(value);
  if (sum) return money(sum.currency, formatAmount(sum.value));
  return typeof value === 'string' ? value : JSON.stringify(value);
}
