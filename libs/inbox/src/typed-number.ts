/** Digits in groups of three, or in the Indian grouping, with one kind of separator. */
const GROUPED = /^[1-9]\d{0,2}(?:([.,' ])(?:\d{2,3}\1)*\d{3})$/;

/**
 * Each number that a person may mean by what they typed, as plain digits. "25,000" and "25.000" have two readings,
 * since the mark groups digits in some countries and is the decimal point in others: ask which is meant.
 *
 * @example
 * readingsOf('1.234,50'); // ['1234.50']
 * readingsOf('25.000'); // ['25000', '25']
 * readingsOf('lots'); // []
 */
export function readingsOf(typed: string): string[] {
  const text = typed.trim().replace(/\s/g, ' ').replace(/’/g, "'");
  if (text.length > 120) return [];
  const asWhole = wholeOf(text);
  const [, whole = '', mark = '', fraction] = /^(.*)([.,])(\d+)$/.exec(text) ?? [];
  const digits = fraction === undefined || whole.includes(mark) ? undefined : wholeOf(whole || '0');
  const asDecimal = digits && `${digits}.${fraction}`;
  if (asWhole && asDecimal) return [asWhole, asDecimal.replace(/\.?0+$/, '')];
  return [asWhole, asDecimal].filter((reading) => reading !== undefined);
}

function wholeOf(text: string): string | undefined {
  if (!/^\d+$/.test(text) && !GROUPED.test(text)) return undefined;
  return text.replace(/\D/g, '').replace(/^0+(?=\d)/, '');
}
