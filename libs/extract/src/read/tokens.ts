/** A stretch of text, in UTF-16 code units. `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

export interface Token extends Span {
  kind: 'numeral' | 'word' | 'symbol';
  text: string;
  /** In lower case, with a plain apostrophe. */
  word: string;
}

export const contains = (outer: Span, inner: Span): boolean =>
  outer.start <= inner.start && inner.end <= outer.end;

/** The zeros of the Arabic, Persian, Devanagari and full-width digits. */
const ZEROS = [0x660, 0x6f0, 0x966, 0xff10];
const SEPARATORS: Record<string, string> = { '，': ',', '٬': ',', '．': '.', '٫': '.' };

/** Rewrites other scripts' digits and separators as ASCII. Every character keeps its place. */
export const withAsciiDigits = (text: string): string =>
  text.replace(/[٠-٩۰-۹०-९０-９，٬．٫]/g, (character) => {
    const code = character.charCodeAt(0);
    const zero = ZEROS.find((each) => code >= each && code < each + 10);
    return zero === undefined ? (SEPARATORS[character] ?? character) : String(code - zero);
  });

// A numeral takes in whatever joins digits, invisible characters too, so that no part of it is read by itself.
const NUMERAL = String.raw`(?:(?<![\p{L}\d.])\.)?\d+(?:(?:[.,'’_]|\p{Cf}+|\p{Zs}(?=\d{3}(?!\d)))\d+)*`;
const WORD = String.raw`\p{L}[\p{L}\p{M}]*(?:['’]\p{L}+)?`;
const TOKEN = new RegExp(`(${NUMERAL})|(${WORD})|[^\\s\\p{Cf}]|\\n`, 'gu');

export const tokensOf = (text: string): Token[] =>
  Array.from(text.matchAll(TOKEN), ({ 0: found, 1: numeral, 2: word, index }) => ({
    kind: numeral ? 'numeral' : word ? 'word' : 'symbol',
    text: found,
    word: found.toLowerCase().replace('’', "'"),
    start: index,
    end: index + found.length,
  }));

/** Whether two tokens have nothing between them. */
export const touch = (left?: Span, right?: Span): boolean => !!left && left.end === right?.start;

export const endsClause = ({ word }: Token): boolean => /^([,;.!?\n]|but|however)$/.test(word);

export const isNegation = ({ word }: Token): boolean =>
  /^(no|not|never|none|nothing|neither|nor|without|except|excluding|avoid|cannot|dont|instead|\p{L}+n't)$/u.test(
    word,
  );

export const phrase = (tokens: Token[]): string => tokens.map(({ word }) => word).join(' ');

export const setOf = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));
