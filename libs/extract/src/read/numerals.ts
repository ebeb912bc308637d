import { parseAmount, type Amount } from '#hacp';
import { touch, type Token } from './tokens.js';

/** A number as it was written. If it can be read in several ways, `value` is the smallest. */
export interface Numeral {
  value: Amount;
  isCertain: boolean;
  /** What "k" or "million" multiplied it by. */
  scale: bigint;
  /** The index of the first token after it. */
  next: number;
}

/** The `Amount` of 1. */
export const ONE = 10n ** 30n;
const CENT = ONE / 100n;
const TOO_LARGE = 10n ** 60n * ONE;

const powers = (exponents: Record<string, number>) =>
  new Map(Object.entries(exponents).map(([name, exponent]) => [name, 10n ** BigInt(exponent)]));

const SCALE_WORDS = powers({
  hundred: 2,
  thousand: 3,
  lakh: 5,
  million: 6,
  crore: 7,
  billion: 9,
  trillion: 12,
});
const SCALE_SLANG = powers({ k: 3, grand: 3, lakhs: 5, mn: 6, mil: 6, mio: 6, crores: 7, bn: 9 });
/** These are also units of length and size, so they multiply only when they touch the digits. */
const SCALE_LETTERS = powers({ m: 6, mm: 6, b: 9 });

const UNITS =
  `zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
  seventeen eighteen nineteen`.split(/\s+/);
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const SMALL = new Map([
  ...UNITS.map((name, at) => [name, BigInt(at)] as const),
  ...TENS.map((name, at) => [name, BigInt(20 + 10 * at)] as const),
]);
const VAGUE = new Map([
  ['couple', 2n],
  ['few', 2n],
  ['several', 2n],
  ['dozens', 12n],
  ...[...SCALE_WORDS].map(([name, scale]) => [`${name}s`, scale] as const),
]);

/** A whole part in groups, and a fraction after a mark that is not the groups' own. */
const FORMS = [
  /^([1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/,
  /^(\d*)(?:\.(\d+))?$/,
  /^(\d+),(\d+)$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/,
  /^([1-9]\d{0,2}(?:['’_\p{Zs}]\d{3})+)(?:[.,](\d+))?$/u,
];

/** Reads the number that starts at a token, in digits or in English words. */
export function numeralAt(tokens: Token[], at: number): Numeral | undefined {
  const first = tokens[at];
  if (first?.kind !== 'numeral') return inWords(tokens, at);
  let { value, isCertain } = inDigits(first.text);
  let [scale, next] = [1n, at + 1];
  // "1/2 million" is not two million.
  const divisor = tokens[next]?.word === '/' && /^[1-9]\d?$/.exec(tokens[next + 1]?.text ?? '');
  if (divisor && scaleAt(tokens, next + 2))
    [value, isCertain, next] = [(value / BigInt(divisor[0]) / CENT) * CENT, false, next + 2];
  // Two at most, as in "5 hundred thousand".
  for (let factor, end = next + 2; next < end && (factor = scaleAt(tokens, next)); next++) scale *= factor;
  return value * scale < TOO_LARGE
    ? { value: value * scale, isCertain, scale, next }
    : { value, isCertain: false, scale: 1n, next };
}

function inDigits(text: string): Pick<Numeral, 'value' | 'isCertain'> {
  for (const form of text.length <= 120 ? FORMS : []) {
    const [, whole, fraction = '0'] = form.exec(text) ?? [];
    const value =
      whole === undefined ? undefined : parseAmount(`${whole.replace(/\D/g, '') || 0}.${fraction}`);
    // "1.234" is a thousand times as much in German as in English, and "007" is a name.
    if (value !== undefined) return { value, isCertain: !/^([1-9]\d{0,2}\.\d{3}$|0\d|\d+,\d{4})/.test(text) };
  }
  return { value: BigInt(/^\d{0,15}/.exec(text)?.[0] ?? 0) * ONE, isCertain: false };
}

function scaleAt(tokens: Token[], at: number): bigint | undefined {
  const word = tokens[at]?.word ?? '';
  if (word === 'dozen') return 12n;
  const letter = touch(tokens[at - 1], tokens[at]) ? SCALE_LETTERS.get(word) : undefined;
  return letter ?? SCALE_WORDS.get(word) ?? SCALE_SLANG.get(word);
}

/** The most words in one number. It bounds the work on a text of nothing else. */
const MOST_WORDS = 24;

function inWords(tokens: Token[], start: number): Numeral | undefined {
  const wordAt = (at: number) => tokens[at]?.word ?? '';
  const opening = openingAt(tokens, start);
  if (!opening) return undefined;
  let { group, next, isCertain } = opening;
  let [total, scale] = [0n, 1n];
  /** What a further small number must be below: "twenty one" is one number, and "twenty thirty" is two. */
  let room = next === start ? 100n : 0n;
  while (next < start + MOST_WORDS) {
    const joins = wordAt(next) === '-' || (wordAt(next) === 'and' && scale > 1n) ? 1 : 0;
    const small = SMALL.get(wordAt(next + joins));
    const factor = tokens[next]?.kind === 'word' ? scaleAt(tokens, next) : undefined;
    if (small !== undefined && small < room) {
      group += small * ONE;
      room = small >= 20n ? 10n : 0n;
      next += joins + 1;
    } else if (factor && group > 0n && group < 1000n * ONE) {
      [total, group] = factor >= 1000n ? [total + group * factor, 0n] : [total, group * factor];
      [scale, room] = [factor, 100n];
      next++;
    } else break;
  }
  // "Two fifty", "one point five million" and "two and a half" go on in ways that are not read here.
  const rest = [0, 1, 2].map((ahead) => wordAt(next + ahead)).join(' ');
  if (SMALL.has(wordAt(next)) || scaleAt(tokens, next) || /^(point |and a half)/.test(rest))
    isCertain = false;
  const before = wordAt(start - 1);
  if (SMALL.has(before) || before === 'point') isCertain = false;
  return { value: total + group, isCertain, scale, next };
}

/** How a number in words begins: "twenty", "a dozen", "half a million", "a few hundred". */
function openingAt(tokens: Token[], at: number) {
  const [first = '', second = '', third = ''] = tokens.slice(at, at + 3).map(({ word }) => word);
  const multiplies = (word: string) => SCALE_WORDS.has(word) || word === 'dozen' || word === 'grand';
  if (SMALL.has(first)) return { group: 0n, next: at, isCertain: true };
  if (first === 'half' && second === 'a' && multiplies(third))
    return { group: ONE / 2n, next: at + 2, isCertain: tokens[at - 1]?.word !== 'a' };
  if (first === 'a' && multiplies(second))
    return { group: ONE, next: at + 1, isCertain: !/^(of|quarter)$/.test(tokens[at - 1]?.word ?? '') };
  if (first === 'a' && second === 'single') return { group: ONE, next: at + 2, isCertain: true };
  if (multiplies(first) && first !== 'grand') return { group: ONE, next: at, isCertain: false };
  const vague = VAGUE.get(first);
  return vague ? { group: vague * ONE, next: at + (second === 'of' ? 2 : 1), isCertain: false } : undefined;
}
