import type { Figure } from './figure.js';
import { ONE } from './numerals.js';
import { senseAmong } from './qualifiers.js';
import { ACTION } from './scope.js';
import { endsClause, phrase, type Token } from './tokens.js';

const KIND_OF = '(?:(?:separate|different|more|single|purchase) )?';
const ONE_ACTION = new RegExp(`^(?:${KIND_OF}(?:${ACTION})\\b(?! - )|- (?:time|off)\\b)`);
const ACTIONS = new RegExp(`^${KIND_OF}(?:${ACTION})s\\b(?! (?:the|as|more|less)\\b)`);

/** Whether the words after a number make it a count of actions: "3 orders", but not "3 times the price". */
export const countsActions = (value: bigint, after: Token[]): boolean =>
  (value === ONE ? ONE_ACTION : ACTIONS).test(phrase(after));

const TIMES = new Map([
  ['once', ONE],
  ['twice', 2n * ONE],
]);
/** After any other word, it may mean "when" or "double": "once it is approved", "twice the price". */
const PLAINLY_FOLLOWS = /^(?:only|and|for|by|under|with|up|at)$/;
const MAY_FOLLOW = /^(?:an?|per|each|every|daily|weekly|monthly|or|from|before|to|today|tomorrow|§)$/;
const NEARBY = 8;

/** "Once" and "twice", where they say how often. */
export function timesInWords(tokens: Token[]): Figure[] {
  return tokens.flatMap(({ word, start, end }, at): Figure[] => {
    const value = TIMES.get(word);
    if (value === undefined || tokens[at - 1]?.word === 'at') return [];
    const after = tokens.slice(at + 1, at + NEARBY);
    const [next] = after;
    const isCertain = !next || endsClause(next) || PLAINLY_FOLLOWS.test(next.word);
    const isConjunction =
      /^an?$/.test(next?.word ?? '') && !/^(?:hour|day|week|month|year)$/.test(after[1]?.word ?? '');
    if (!isCertain && (isConjunction || !MAY_FOLLOW.test(next.word))) return [];
    const sense = senseAmong(tokens.slice(Math.max(0, at - NEARBY), at), after, false);
    // "Do not order twice" allows one order.
    const allowed = sense === 'denied' ? ONE : value;
    return [{ start, end, value: allowed, kind: 'uses', isCertain, sense, scope: 'unsaid' }];
  });
}
