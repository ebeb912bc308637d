import { Refusal } from '#hacp';
import { currencyAt, type CurrencySign } from './currencies.js';
import { datesOf, type DatePhrase } from './dates.js';
import type { Figure } from './figure.js';
import { figuresOf } from './figures.js';
import { ONE } from './numerals.js';
import { endsClause, isNegation, tokensOf, withAsciiDigits, type Token } from './tokens.js';
import { timesInWords } from './uses.js';

export const MAX_COMMUNICATION_CHARACTERS = 100_000;

/** All that is read from a communication. It depends on the text alone. */
export interface Reading {
  text: string;
  figures: Figure[];
  /** If one figure is a count, a number with no unit is not. */
  hasCount: boolean;
  dates: DatePhrase[];
  /** Currencies that are on no number, as in "under 500, in euros". */
  looseCurrencies: CurrencySign[];
  /** For each code unit, 1 if a "not" comes before it in its clause. */
  denied: Uint8Array;
}

export function read(text: string): Reading {
  if (text.length > MAX_COMMUNICATION_CHARACTERS)
    throw new Refusal(
      'TOO_LARGE',
      `a communication may have ${MAX_COMMUNICATION_CHARACTERS} characters, and this has ${text.length}`,
    );
  const plain = withAsciiDigits(text);
  const dates = datesOf(plain);
  // The digits of a date are not amounts or counts.
  const characters = plain.split('');
  for (const { start, end } of dates) characters.fill(' ', start, end).fill('§', start, start + 1);
  const tokens = tokensOf(characters.join(''));
  const figures = withEachResolved([...figuresOf(tokens), ...timesInWords(tokens)]);
  const denied = deniedIn(tokens, text.length);
  const looseCurrencies = tokens.flatMap(({ word }, at) => {
    const sign = /^(?:in|currency|:)$/.test(word) ? currencyAt(tokens, at + 1) : undefined;
    return sign && !denied[sign.start] && tokens[at + 1 + sign.length]?.kind !== 'numeral' ? [sign] : [];
  });
  return {
    text,
    figures,
    hasCount: figures.some(({ kind }) => kind === 'count' || kind === 'uses'),
    dates,
    looseCurrencies,
    denied,
  };
}

/** Where only actions are counted, as in "3 orders, $500 each", "each" means each action. */
function withEachResolved(figures: Figure[]): Figure[] {
  const isBareEach = ({ scope, unit }: Figure) => scope === 'each' && unit === undefined;
  const items = figures.filter(({ kind }) => kind === 'count');
  const hasActions = figures.some(({ kind, value }) => kind === 'uses' && value > ONE);
  const meansAction = (figure: Figure) =>
    hasActions && isBareEach(figure) && (figure.kind === 'count' ? items.length === 1 : items.length === 0);
  return figures.map((figure) => (meansAction(figure) ? { ...figure, scope: 'action' } : figure));
}

function deniedIn(tokens: Token[], length: number): Uint8Array {
  const denied = new Uint8Array(length);
  let isDenied = false;
  for (const [at, token] of tokens.entries()) {
    const next = tokens[at + 1];
    // The dot in "acme.com" ends nothing, and nor does the comma in "not Dell, HP or Acer".
    const isInWord = token.word === '.' && token.end === next?.start;
    const isList = token.word === ',' && /^(?:,|or|nor)$/.test(tokens[at + 2]?.word ?? '');
    if (endsClause(token) && !isInWord && !isList) isDenied = false;
    if (isDenied) denied.fill(1, token.start, next?.start);
    const isLimit = /^(?:more|later|over|above)$/.test(next?.word ?? '');
    const isExclusion = /^(?:anything|anyone|anywhere) but$|^(?:other|rather) than$/.test(
      `${tokens[at - 1]?.word} ${token.word}`,
    );
    if ((isNegation(token) && !isLimit) || isExclusion) isDenied = true;
  }
  return denied;
}

/** Whether a figure states its value, and does not hedge it, deny it or make it a least amount. */
export const isFirm = ({ isCertain, sense }: Figure): boolean =>
  isCertain && (sense === 'plain' || sense === 'ceiling');
