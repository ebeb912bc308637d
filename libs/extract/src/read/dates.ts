import { lastClause } from './qualifiers.js';
import { isNegation, tokensOf, type Span } from './tokens.js';

/** A date, a time or a period in a text. */
export interface DatePhrase extends Span {
  text: string;
  /** `by` includes the day that it names, and `before` does not. Absent if the words set no deadline. */
  deadline?: 'by' | 'before';
  /** A "not" comes before it, other than that of "no later than". */
  isDenied: boolean;
  isRough: boolean;
  /** Whether it could be meant as a deadline, though no word says so, as in "deliver them on Friday". */
  mayEnd: boolean;
}

// chrono-node takes a neighbouring count for an hour or a year ("Friday, 20 laptops"). So these patterns say where a
// date begins and ends, and chrono-node only says what it means.
const MONTH =
  '(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)';
const WEEKDAY = '(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day)';
const NO_MORE_DIGITS = String.raw`(?![.,:']?\d)`;
const YEAR = String.raw`(?:,? 20\d\d${NO_MORE_DIGITS}(?! ?(?:[$€£]|dollars|euros?|usd|eur|gbp)))`;
const NTH = String.raw`[0-3]?\d(?:st|nd|rd|th)?${NO_MORE_DIGITS}`;
const CUE = '(?:by|before|until|till|through|than|after|on|due|deadline:?|deadline is)';
const ZONE = String.raw`(?: ?(?:(?:utc|gmt)(?:[+-]\d\d?(?::\d\d)?)?|z|[+-]\d\d:\d\d|[ecmp][sd]?t|[cew]es?t|[bij]st|ae[sd]t))`;
const CLOCK = String.raw`(?:(?:\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d(?::\d\d(?:\.\d{1,3})?)?|noon|midnight)${ZONE}?)`;
const DAY = `(?:${[
  String.raw`\d{4}[-/]\d\d?[-/]\d\d?`,
  String.raw`\d\d?[/.-]\d\d?[/.-]\d{4}|\d\d?/\d\d?/\d\d`,
  `(?:${WEEKDAY},? )?(?:(?:the )?${NTH}(?: of)? ${MONTH}|${MONTH}\\.? (?:the )?${NTH})${YEAR}?`,
  `(?:this |next )?${WEEKDAY}(?: next week)?|today|tonight|(?:the day after )?tomorrow`,
  `(?:the )?end of (?:the |this |next )?(?:day|week|month|quarter|year|${MONTH}${YEAR}?)`,
  `${MONTH}${YEAR}|(?:this|next) (?:week|month|year)`,
  String.raw`(?<=\b${CUE} )(?:\d\d?/\d\d?|${MONTH}|the \d\d?(?:st|nd|rd|th)|mon|tues?|wed|thu(?:rs)?|fri|sat|sun|eod)`,
].join('|')})`;
const PERIOD = String.raw`(?:within|in|for)(?: the next)? (?:\d{1,4}|an?|one|two|three|four|five|six|seven|eight|nine|ten|twelve) (?:business |working )?(?:minute|hour|day|week|month|year)s?`;
const DATE = new RegExp(
  String.raw`(?<![\p{L}\d$€£]|\d[.,/-])(?:${CLOCK}(?:,? (?:on )?${DAY})?|${DAY}(?:(?:t|,? (?:at )?)${CLOCK})?|${PERIOD})(?![\p{L}\d])`,
  'giu',
);

const NOT_A_DAY = new RegExp(`^(?:for |${CLOCK}$)`, 'i');

/** How far back the words that qualify a date are looked for. */
const CONTEXT_CHARACTERS = 120;

export function datesOf(text: string): DatePhrase[] {
  return Array.from(text.matchAll(DATE), ({ 0: found, index: start }) => {
    const clause = lastClause(tokensOf(text.slice(Math.max(0, start - CONTEXT_CHARACTERS), start)));
    const words = clause.map(({ word }) => word).join(' ');
    const before = words.replace(/ (?:about|around|roughly|maybe)$/, '');
    // In "no more than $500 by Friday", the "no" is the amount's.
    const limits = before.match(/\b(?:more than|over|above|exceed)\b/g)?.length ?? 0;
    const negations = clause.filter(isNegation).length - limits;
    const isLatest = negations === 1 && /\b(?:later than|after|past|beyond)$/.test(before);
    const [deadline, isDenied] = [
      isLatest ? 'by' : deadlineOf(before, found),
      negations > 0 && !isLatest,
    ] as const;
    const isStart = /\b(?:from|after|since|starting|beginning|until|till|last)(?: on)?$/.test(before);
    const mayEnd = !isDenied && !isStart && !NOT_A_DAY.test(found);
    return {
      start,
      end: start + found.length,
      text: found,
      deadline,
      isDenied,
      mayEnd,
      isRough: before !== words,
    };
  });
}

function deadlineOf(before: string, date: string): DatePhrase['deadline'] {
  // "Not before Friday" sets a start, and no end.
  if (/\b(?:not|wait) (?:before|until|till)$/.test(before)) return undefined;
  if (/\bbefore$/.test(before) && !/\bon or before$/.test(before)) return 'before';
  const hasCue =
    /\b(?:by|before|until|till|through|up to|due|deadline|expires?|expiring)(?: on| is| of| :)?$/.test(
      before,
    );
  return hasCue || /^(?:within|(?:in|for) the next)/i.test(date) ? 'by' : undefined;
}
