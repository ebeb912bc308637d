import type { Amount } from '#hacp';
import type { Figure } from '../read/figure.js';
import type { Scope } from '../read/scope.js';

/** The value for a limit, and the figure that it comes from. */
export interface Choice {
  figure: Figure;
  value: Amount;
  isOnlyReading: boolean;
}

/** A least amount, a discount or a denied figure. It is taken only if there would otherwise be no limit. */
const isPoor = ({ sense }: Figure): boolean => ['floor', 'denied', 'aside'].includes(sense);

export function narrowest(figures: Figure[]): Choice | undefined {
  const [figure] = figures.toSorted((a, b) => +isPoor(a) - +isPoor(b) || Number(a.value - b.value));
  const isSame = (other: Figure) =>
    other.value === figure?.value && other.currency?.codes[0] === figure.currency?.codes[0];
  return figure && { figure, value: figure.value, isOnlyReading: figures.every(isSame) };
}

/**
 * The limits for all actions and for each. A figure is a total unless the words make it something else, since that
 * reading cannot spend more than was meant. `wholeOf` gives the total that a figure for each unit implies, if any.
 */
export function totalAndEach(
  figures: Figure[],
  wholeOf: (rate: Choice) => Choice | undefined,
): { total?: Choice; each?: Choice } {
  const hasGood = !figures.every(isPoor);
  const among = (...scopes: Scope[]) => {
    const choice = narrowest(figures.filter(({ scope }) => scopes.includes(scope)));
    return choice && hasGood && isPoor(choice.figure) ? undefined : choice;
  };
  const rate = among('each', 'unit');
  const whole = rate && wholeOf(rate);
  const total = among('total', 'unsaid') ?? smaller(among('unclear'), whole);
  // No action can pass the total, so that is the limit for each too, unless a lower one is given.
  return { total, each: smaller(among('action', 'unclear') ?? whole ?? rate, total) };
}

const smaller = (a?: Choice, b?: Choice): Choice | undefined => (a && (!b || a.value <= b.value) ? a : b);
