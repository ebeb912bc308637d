import { endsClause, phrase, type Token } from './tokens.js';

/**
 * What a number is for. `action` is "per order", and `total` is "altogether". `each` names nothing, so it may be an
 * action or an item. `unit` is "per laptop" or "a head". `unclear` is for a period, or the words say two things.
 */
export type Scope = 'action' | 'total' | 'each' | 'unit' | 'unclear' | 'unsaid';

export interface Scoped {
  scope: Scope;
  /** For `unit`, the word for it. */
  unit?: string;
}

/** The words for one action. */
export const ACTION = 'order|purchase|payment|transaction|booking|transfer|action|time|go';
const IS_ACTION = new RegExp(`^(?:${ACTION})s?$`);
const PERIOD = 'hour|day|night|week|month|quarter|year|annum';
const IS_PERIOD = new RegExp(`^(?:${PERIOD}|(?:hour|dai|night|week|month|quarter|year|annual)ly)$`);

/** In "each under $500" or "each costing $500", the word after "each" is not what the number is for. */
const NO_UNIT =
  'under|below|at|for|up|no|not|max|maximum|tops|less|costs?|costing|worth|priced|is|must|should|may|can|with|and|or|to|by|from|in|on|please|one|of';
const NOUN = `(?: (?:single|individual|separate|one|of the|of these|of those))?(?: (?!(?:${NO_UNIT})\\b)(?<unit>\\p{L}+))?`;
const TOTAL =
  'totall?(?:ing)?|totals|altogether|overall|combined|together|all in all|all told|in all|in sum|budget';

/** A few words may come first, as in "$500 or less for each order". */
const AFTER = new RegExp(
  `^(?<between>(?:(?!and |with |then |as )[\\p{L}(]+ ){0,4}?)(?:(?<total>${TOTAL}|for (?:everything|the (?:whole )?lot|all)\\b)|(?:each|every|per|apiece|pp)\\b${NOUN}|(?:at a|an?) (?<known>${PERIOD}|time|piece|head|person|unit)|(?<adverb>daily|weekly|monthly|yearly|annually))(?!\\p{L})`,
  'u',
);
/** After any other words, as in "$500 approve each order", it is not clear that the amount is meant. */
const PLAINLY_BETWEEN = /^(?:(?:or|less|under|at|most|max|maximum|tops|limit|cap|for|on|in|\() )*$/;
const RIGHT_AFTER = new RegExp(
  `^(?:/ (?<unit>\\p{L}+)|an? (?<known>\\p{L}+)(?: max| tops)?$|(?:\\S+ )?(?:for|in|on) any (?:one |single )?(?<any>${ACTION})\\b)`,
  'u',
);
const EACH_BEFORE = new RegExp(
  `\\b(?:(?<!as )(?:each|every|per)\\b(?! of(?: the| these| those)?$)(?: -)?${NOUN}|(?:no|any)(?: one| single)? (?<any>${ACTION})\\b|(?<adverb>daily|weekly|monthly|yearly)\\b)`,
  'u',
);
const TOTAL_BEFORE = new RegExp(`\\b(?:${TOTAL})\\b`, 'g');

/** A clause that says nothing but this is part of the one beside it: "for each order, at most $500". */
const ONLY_SCOPE = new RegExp(
  `^(?:(?:for|on|in) )?(?:(?:each|every|per|apiece)(?: (?!under|below)\\p{L}+)?|${TOTAL})$`,
  'u',
);
/** "3 orders each under $500" says what the price is for, and not the count. */
const EACH_OF_NEXT = /\beach (?:under|below|at|for|up to|no|not|max|less|costing|worth|priced|of)\b|\beach$/;

const NEARBY = 10;

/**
 * The scope of each number, from the runs of words around them: `runs[i]` comes before number `i`. Words that give one
 * number its scope say nothing of the next, as in "$500 per order up to $2,000".
 */
export function scopesOf(runs: Token[][], isCount: (at: number) => boolean): Scoped[] {
  let taken = 0;
  return runs.slice(1).map((run, at) => {
    const before = scopeBefore((runs[at] ?? []).slice(taken));
    const leadsOn = at + 2 < runs.length && !run.some(endsClause);
    const isOfNext =
      leadsOn && isCount(at) && !isCount(at + 1) && EACH_OF_NEXT.test(phrase(run.slice(0, NEARBY)));
    const after = isOfNext ? undefined : scopeAfter(run.slice(0, NEARBY), at + 2 < runs.length, isCount(at));
    taken = after?.length ?? 0;
    const isContrary = after?.scope === 'total' && before.scope !== 'total' && before.scope !== 'unsaid';
    return isContrary ? { scope: 'unclear' } : after ? { scope: after.scope, unit: after.unit } : before;
  });
}

function scopeAfter(
  run: Token[],
  hasNext: boolean,
  isCount: boolean,
): (Scoped & { length: number }) | undefined {
  const [own = [], next = [], ...rest] = clausesOf(run);
  // In "$500, in total $2,000" those words are the next number's.
  const joins =
    ONLY_SCOPE.test(phrase(next)) && run[own.length]?.word === ',' && !hasNext && rest.length <= 1;
  const words = phrase(joins ? [...own, ...next] : own);
  const found = RIGHT_AFTER.exec(words) ?? AFTER.exec(words);
  if (!found) return undefined;
  const length = found[0].split(' ').length;
  const { between = '', total } = found.groups ?? {};
  if (!total && !isCount && !PLAINLY_BETWEEN.test(between)) return { scope: 'unclear', length };
  // "$500 in total per order" is for each order.
  const further = total && AFTER.exec(words.slice(found[0].length + 1));
  return further
    ? { ...scopeIn(further), length: length + further[0].split(' ').length }
    : { ...scopeIn(found), length };
}

function scopeBefore(run: Token[]): Scoped {
  const [own = [], earlier = []] = clausesOf(run.slice(-2 * NEARBY)).reverse();
  const tokens = ONLY_SCOPE.test(phrase(earlier)) ? [...earlier, ...own] : own;
  const words = phrase(tokens.slice(tokens.findLastIndex(({ word }) => word === 'and') + 1).slice(-NEARBY));
  if (/^[x×]$|@$/.test(words)) return { scope: 'each' };
  const each = EACH_BEFORE.exec(words);
  const totalAt = [...words.matchAll(TOTAL_BEFORE)].at(-1)?.index ?? -1;
  if (!each) return { scope: totalAt < 0 ? 'unsaid' : 'total' };
  return totalAt > each.index ? { scope: 'unclear' } : scopeIn(each);
}

function scopeIn({ groups = {} }: RegExpExecArray): Scoped {
  const unit = groups.unit ?? groups.known ?? groups.any ?? groups.adverb;
  if (groups.total) return { scope: 'total' };
  if (unit === undefined || /^(?:piece|unit|item)$/.test(unit)) return { scope: 'each', unit };
  return IS_ACTION.test(unit)
    ? { scope: 'action' }
    : IS_PERIOD.test(unit)
      ? { scope: 'unclear' }
      : { scope: 'unit', unit };
}

function clausesOf(tokens: Token[]): Token[][] {
  const clauses: Token[][] = [[]];
  for (const token of tokens)
    if (endsClause(token)) clauses.push([]);
    else clauses.at(-1)?.push(token);
  return clauses;
}
