import { combined, currencyAt, currencyBefore, type CurrencySign } from './currencies.js';
import type { Figure } from './figure.js';
import { numeralAt, ONE, type Numeral } from './numerals.js';
import { corrects, lastClause, senseAmong } from './qualifiers.js';
import { scopesOf } from './scope.js';
import { setOf, touch, type Span, type Token } from './tokens.js';
import { countsActions } from './uses.js';

/** A number and its currency, which take up the tokens from `from` to before `to`. */
interface Found extends Numeral, Span {
  currency?: CurrencySign;
  from: number;
  to: number;
}

const NOT_NOUNS =
  setOf(`a an the and or but if so as at by for from in into of on to with within without before after until
  till per each apiece pp total overall altogether max maximum min minimum tops budget limit cap please thanks is was are
  would will should i we you it that this then because including incl excluding excl plus all only today tomorrow tonight
  ish under over below above up no not never now net gross daily weekly monthly yearly annually unless when though
  roughly approx approximately give instead actually using via through across between among during since where which while my
  our your their his her its`);
const MEASURES =
  setOf(`% ° " ″ percent kb mb gb tb hz mhz ghz mm cm m km kg g mg lb lbs oz ml l w kw v inch inches ft feet
  mile miles star stars second seconds minute minutes mins hour hours day days week weeks month months year years am pm
  night nights stop stops layover layovers`);
const LABELS =
  setOf(`# № number invoice room flight model version ticket account id ref po sku gate floor suite size page
  item line chapter section zip iphone windows`);
/** In "refund order 12345" and "the last one", nothing is counted. */
const ORDER_NUMBER = /\b(?:the|this|that|my|our|your|for|of|on|refund|cancel|track|return|purchase) order$/;
const PRONOUN = /\b(?:the|this|that|which|any|no)(?: (?:last|first|next|same|other|old|new|\S+est))? one$/;
/** In "from 3 suppliers", they are not what is bought. */
const SOURCES = /\b(?:from|among|across|between)(?: the)?$/;
const BUYS =
  /\b(?:order|buy|get|purchase|book|reserve|need|want|quantity|qty)(?: me| us| of| :)?(?: up to| at most| (?:no|not) more than| about| around| at least| between)?$/;
const PAYS = /\b(?:spend|pay|cost|costs|costing|price|priced|budget|transfer|refund|worth|total|amount)\b/;

const LIMITS = /\b(?:under|below|than|over|up to|most|max|maximum|spend|pay|budget)(?: is| of| :)?$/;

/** Every number in the tokens, in order. */
export function figuresOf(tokens: Token[]): Figure[] {
  const found = numbersIn(tokens);
  const between = (at: number) => tokens.slice(found[at - 1]?.to ?? 0, found[at]?.from);
  const kinds = found.map((number, at) => kindOf(tokens, number, lastClause(between(at))));
  const runs = Array.from({ length: found.length + 1 }, (_, at) => between(at));
  const scopes = scopesOf(runs, (at) => kinds[at] === 'count' || kinds[at] === 'uses');
  const figures: Figure[] = [];
  for (const [at, number] of found.entries()) {
    const { start, end, value, currency } = number;
    const [before, previous] = [between(at), figures.at(-1)];
    const kind = kinds[at] ?? 'other';
    const sense = senseAmong(before, between(at + 1), previous?.sense === 'denied');
    const isCertain = number.isCertain && standsAlone(tokens, number, kind);
    const figure: Figure = {
      start,
      end,
      value,
      currency,
      kind,
      isCertain,
      sense,
      scope: 'unsaid',
      ...scopes[at],
    };
    const last = found[at - 1];
    if (previous && last && isRange(before, between(at - 1)))
      joinRange(previous, figure, last.scale === 1n ? number.scale : 1n);
    figures.push(figure);
  }
  // A correction puts in doubt every earlier number of the kind that follows it.
  const [later, corrected] = [new Set<string>(), new Set<string>()];
  for (const [at, figure] of [...figures.entries()].reverse()) {
    const readings = figure.kind === 'bare' ? ['money', 'count'] : [figure.kind];
    if (readings.some((kind) => corrected.has(kind))) figure.isCertain = false;
    for (const kind of readings) later.add(kind);
    if (corrects(between(at))) for (const kind of later) corrected.add(kind);
  }
  return figures;
}

function numbersIn(tokens: Token[]): Found[] {
  const found: Found[] = [];
  for (let at = 0; at < tokens.length;) {
    const numeral = numeralAt(tokens, at);
    if (!numeral || meansAny(tokens, at)) {
      at++;
      continue;
    }
    const { next } = numeral;
    let [before, after] = [currencyBefore(tokens, at), currencyAt(tokens, next)];
    if (before && at - before.length < (found.at(-1)?.to ?? 0)) before = undefined;
    if (before?.isAlsoWord && isNoun(tokens[next])) before = undefined;
    const following = after && tokens[next + after.length];
    // "20 AMD cards" and "20 pounds of coffee" are not money, and in "20 $50 cards" the sign is the second number's.
    if (after?.isAlsoWord && (isNoun(following) || following?.word === 'of')) after = undefined;
    if (following?.kind === 'numeral' && touch(after, following) && !touch(tokens[next - 1], after))
      after = undefined;
    const [from, to] = [at - (before?.length ?? 0), next + (after?.length ?? 0)];
    const currency = before && after ? combined(before, after) : (before ?? after);
    found.push({
      ...numeral,
      value: !currency && isCents(tokens[next]) ? numeral.value / 100n : numeral.value,
      start: tokens[at]?.start ?? 0,
      end: tokens[next - 1]?.end ?? 0,
      currency,
      from,
      to,
    });
    at = to;
  }
  return found;
}

/** In "any one purchase" and "each one", nothing is counted. */
const meansAny = (tokens: Token[], at: number): boolean =>
  tokens[at]?.word === 'one' && /^(?:any|each|every|no)$/.test(tokens[at - 1]?.word ?? '');

const isCents = (token?: Token): boolean => /^(?:cents?|pence)$/.test(token?.word ?? '');

const isNoun = (token?: Token): boolean => token?.kind === 'word' && !NOT_NOUNS.has(token.word);

function startsPlural([first, ...rest]: Token[]): boolean {
  return (
    !!first && isNoun(first) && (/[^s]s$|^(?:people|children|staff)$/.test(first.word) || startsPlural(rest))
  );
}

function kindOf(tokens: Token[], { currency, from, to, value }: Found, clause: Token[]): Figure['kind'] {
  const [before, after] = [tokens[from - 1], tokens[to]];
  if (currency || isCents(after)) return 'money';
  const words = clause
    .slice(-6)
    .map(({ word }) => word)
    .join(' ');
  if (countsActions(value, tokens.slice(to, to + 3))) return 'uses';
  if (after?.word === 'x' || after?.word === '×' || before?.word === 'x' || before?.word === '×')
    return 'count';
  const isHyphenated = after?.word === '-' && touch(tokens[to - 1], after) && tokens[to + 1]?.kind === 'word';
  const isInName =
    (touch(before, tokens[from]) &&
      (before?.kind === 'word' || (before?.word === '-' && tokens[from - 2]?.kind === 'word'))) ||
    (touch(tokens[to - 1], after) && isNoun(after));
  if (isHyphenated || isInName || MEASURES.has(after?.word ?? '')) return 'other';
  if ((LABELS.has(before?.word ?? '') || ORDER_NUMBER.test(words)) && !isNoun(after)) return 'other';
  if (SOURCES.test(words) && startsPlural(tokens.slice(to, to + 4))) return 'other';
  if (value === ONE && PRONOUN.test(`${words} ${tokens[from]?.word}`)) return 'other';
  if (after?.word === 'of' || (BUYS.test(words) && value % ONE === 0n)) return 'count';
  // "Under 500 pens" is a count, and "under 500 delivered" is not.
  if (isNoun(after) && (value === ONE || !LIMITS.test(words) || startsPlural(tokens.slice(to, to + 4))))
    return 'count';
  return PAYS.test(words) ? 'money' : 'bare';
}

/** Whether nothing touches the number that could change it: a sign, an exponent, a fraction bar or more digits. */
function standsAlone(tokens: Token[], { from, to, next }: Found, kind: Figure['kind']): boolean {
  const [before, first, last, after] = [tokens[from - 1], tokens[from], tokens[to - 1], tokens[to]];
  const isJoined = (mark?: Token, beyond?: Token) =>
    /^[/:^*,.]$/.test(mark?.word ?? '') && beyond?.kind === 'numeral';
  if (
    touch(before, first) &&
    (/^[-−–\p{N}]/u.test(before?.word ?? '') ||
      (isJoined(before, tokens[from - 2]) && touch(tokens[from - 2], before)))
  )
    return false;
  if (
    touch(last, after) &&
    (/^\p{N}/u.test(after?.word ?? '') || (isJoined(after, tokens[to + 1]) && touch(after, tokens[to + 1])))
  )
    return false;
  if (
    kind === 'money' &&
    ((touch(last, after) && isNoun(after)) || /^(m|b|mm|cents?|pence|millions|mill)$/.test(after?.word ?? ''))
  )
    return false;
  // "20 500 GB disks" may be two numbers, and "4k monitors" no count at all.
  return !(isNoun(after) && /^(?:[kmb]|mm|[\d ]+ \d+)$/.test(tokens[next - 1]?.word ?? ''));
}

function isRange(between: Token[], beforeFirst: Token[]): boolean {
  const word = between.length === 1 ? (between[0]?.word ?? '') : '';
  return /^(?:[-–—]|to|or)$/.test(word) || (word === 'and' && beforeFirst.at(-1)?.word === 'between');
}

/** The ends of a range share what is written once, as in "$20-30k" and "5 to 10 laptops". */
function joinRange(low: Figure, high: Figure, scale: bigint): void {
  if (low.value * scale <= high.value) low.value *= scale;
  const currency = low.currency ?? high.currency;
  const kind = currency ? 'money' : high.kind === 'bare' ? low.kind : high.kind;
  const { scope, unit } = high.scope === 'unsaid' ? low : high;
  for (const end of [low, high])
    Object.assign(end, {
      sense: 'rough',
      kind,
      currency: end.currency ?? currency,
      scope,
      unit,
    });
}
