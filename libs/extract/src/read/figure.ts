import type { Amount } from '#hacp';
import type { CurrencySign } from './currencies.js';
import type { Sense } from './qualifiers.js';
import type { Scoped } from './scope.js';
import type { Span } from './tokens.js';

/** A number in a text, with what the words around it say. Its span is the number alone, with any "k" or "million". */
export interface Figure extends Span, Scoped {
  value: Amount;
  sense: Sense;
  /** False if it can be read in another way, or was corrected later. */
  isCertain: boolean;
  /** `count` is of items, and `uses` of actions. `bare` could be money or a count. `other` is a measure, a percentage or part of a name. */
  kind: 'money' | 'count' | 'uses' | 'bare' | 'other';
  currency?: CurrencySign;
}
