import { endsClause, isNegation, phrase, type Token } from './tokens.js';

/**
 * What the words around a number make of it. `plain` has none. `floor` is "at least" or "not under". `denied` is "never
 * 500". `rough` is "about", or one end of a range. `aside` is a discount, a part of a sum, or what was spent before.
 */
export type Sense = 'plain' | 'ceiling' | 'floor' | 'denied' | 'rough' | 'aside';

/** Up to three words may come between, as in "a budget for this of". */
const ending = (phrases: string) => new RegExp(`(?:^| )(?:${phrases})(?: \\S+){0,3}$`);

const LESS = ending(
  'under|below|(?:less|fewer|cheaper|lower) than|up to|upto|at most|max|maximum|within|budget|cap|capped|limit|limited|ceiling|<|≤',
);
const MORE = ending(
  'over|above|(?:more|greater|higher) than|exceed|exceeds|exceeding|beyond|past|excess|>|≥',
);
const LEAST = ending('at least|min|minimum|starting|upwards');
const ROUGH =
  /(?:^| )(?:about|around|approx|approximately|roughly|circa|ca|nearly|almost|maybe|perhaps|like|near|close to|some|~|≈)$/;

const LESS_AFTER =
  /^(?:or (?:less|fewer|under|below|lower)|(?:at (?:the )?)?most|max|maximum|tops|budget|limit|cap)\b/;
const MORE_AFTER = /^(?:\S+ )?(?:\+|(?:or|and) (?:more|over|above|up|higher)\b|(?:at least|min|minimum)$)/;
const ROUGH_AFTER = /^(?:\S+ )?(?:or so|or thereabouts|ish|roughly|approx|approximately|give or take)\b/;
const DENIED_AFTER = /^(?:\S+ )?(?:(?:is|was|are|would be|'s) (?:\S+ )?(?:too|not)\b|\S+n't\b)/;
const ASIDE =
  /(?:^| )(?:sav(?:e|es|ed|ing)|(?:half|third|quarter|%|percent|discount|savings?) of|twice|double|times|minus|spent|paid|earns?|(?:salary|balance)(?: is| of)?)$/;
const ASIDE_AFTER =
  /^(?:off|discount|cheaper|minus|(?:less|more) than|(?:\S+ )?last (?:time|week|month|year))\b/;

/** The end of a run of tokens that is in the same clause as whatever follows the run. */
export const lastClause = (tokens: Token[]): Token[] => tokens.slice(tokens.findLastIndex(endsClause) + 1);

/**
 * Reads the words between a number and its neighbours. `isDenied` carries a denial on from an earlier number in the
 * clause, as in "do not buy 20 laptops for $500".
 */
export function senseAmong(tokensBefore: Token[], tokensAfter: Token[], isDenied: boolean): Sense {
  const clause = lastClause(tokensBefore);
  const carried = isDenied && clause.length === tokensBefore.length ? 1 : 0;
  const before = phrase(clause.slice(-8));
  const stop = tokensAfter.findIndex(endsClause);
  const after = phrase(tokensAfter.slice(0, stop < 0 ? 5 : Math.min(stop, 5)));
  return senseOf(before, after, clause.filter(isNegation).length + carried);
}

function senseOf(before: string, after: string, negations: number): Sense {
  if (negations > 1 || DENIED_AFTER.test(after)) return 'denied';
  if (ASIDE.test(before) || ASIDE_AFTER.test(after)) return 'aside';
  if (LEAST.test(before) || /\bfrom$/.test(before) || MORE_AFTER.test(after)) return 'floor';
  // The nearer one counts: "go over budget, but under" and "a budget of over" differ.
  const [less, more] = [LESS.exec(before)?.index ?? -1, MORE.exec(before)?.index ?? -1];
  const isRough = ROUGH.test(before) || ROUGH_AFTER.test(after);
  if (more >= 0 && negations === 1) return isRough ? 'rough' : 'ceiling';
  if (more > less) return 'floor';
  if (negations === 1) return less >= 0 ? 'floor' : 'denied';
  if (isRough) return 'rough';
  return less >= 0 || LESS_AFTER.test(after) ? 'ceiling' : 'plain';
}

const CORRECTION =
  /\b(?:actually|instead|rather|sorry|correction|wait|i meant?|scratch that|(?:make|change) (?:it|that))\b|, no ,/;

/** Whether these words take back what came before them. */
export const corrects = (tokens: Token[]): boolean => CORRECTION.test(phrase(tokens));
