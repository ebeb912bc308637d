import { formatAmount, parseAmount } from '#hacp';
import type { Figure } from '../read/figure.js';
import { ONE } from '../read/numerals.js';
import { isFirm, type Reading } from '../read/reading.js';
import { narrowest, totalAndEach, type Choice } from './choices.js';
import type { Limit } from './limit.js';

/** The limits on amounts, items and actions, for all actions together and for each. */
export function sumsIn(reading: Reading, usualCurrency: string): Limit[] {
  const of = (kind: Figure['kind']) => reading.figures.filter((figure) => figure.kind === kind);
  // In "20 laptops, at most 5 per order", the 5 are laptops.
  const most = of('count').reduce((largest, { value }) => (value > largest ? value : largest), 0n);
  const isItems = ({ kind, scope, value }: Figure) =>
    kind === 'count' || (kind === 'bare' && scope === 'action' && value % ONE === 0n && value < most);
  const items = totalAndEach(reading.figures.filter(isItems), (rate) =>
    rate.figure.scope === 'unit' ? rate : undefined,
  );

  const others = reading.figures.filter((figure) => !isItems(figure));
  const money = others.filter(
    ({ kind, sense, scope }) =>
      kind === 'money' || (kind === 'bare' && (sense !== 'plain' || scope !== 'unsaid')),
  );
  // Failing those, a number that may be a limit is better put to the person than left out.
  const figures = money.length > 0 ? money : others.filter(({ kind }) => kind === 'bare');
  const { total, each } = totalAndEach(figures, (price) => costOfAll(price, of('count'), reading.text));
  const amount = (name: string, choice?: Choice, isSure = true) =>
    choice && amountLimit(name, choice, isSure && money.length > 0, reading, usualCurrency);

  return [
    amount('maxTotalAmount', total, total && isOfWhole(total.figure, items.total?.figure, reading.text)),
    countLimit('maxTotalQuantity', items.total),
    countLimit('maxUses', narrowest(of('uses'))),
    amount('maxAmount', each),
    countLimit('maxQuantity', items.each),
  ].filter((limit) => !!limit);
}

/** "20 laptops, under 30,000" and "20 laptops for 30,000" give the price of them all. "20 laptops under 1,500" may not. */
const isOfWhole = (amount: Figure, count: Figure | undefined, text: string): boolean =>
  amount.scope === 'total' || (!!count && /[,;.]\s|\bfor\b/i.test(text.slice(count.end, amount.start)));

/** A unit price times the number of items, if it is plainly their price. Otherwise the price itself must do. */
function costOfAll(price: Choice, counts: Figure[], text: string): Choice | undefined {
  const { scope, unit, start } = price.figure;
  const [count] = counts;
  if (!count) return scope === 'each' ? undefined : price;
  const between = text.slice(count.end, start).toLowerCase();
  // In "20 laptops from Dell and HP, $15,000 each", something else may be meant.
  const namesOthers = /\b(?:and|or)\b|&/.test(between) || (between.match(/\w[^s\W]s\b/g) ?? []).length > 1;
  const isTheirs =
    counts.length === 1 &&
    count.end <= start &&
    isFirm(count) &&
    !namesOthers &&
    (scope === 'each' ||
      between
        .split(/\W+/)
        .some((word) => [unit, `${unit}s`, `${unit}es`, unit === 'person' && 'people'].includes(word)));
  const value = (price.value * count.value) / ONE;
  return isTheirs && parseAmount(formatAmount(value)) !== undefined ? { ...price, value } : price;
}

function amountLimit(
  name: string,
  { figure, value, isOnlyReading }: Choice,
  isSure: boolean,
  { looseCurrencies }: Reading,
  usual: string,
): Limit {
  const sign = figure.currency ?? looseCurrencies[0];
  const currency = !sign || sign.codes.includes(usual) ? usual : sign.codes[0];
  const spans = [figure, figure.currency ?? figure];
  const span = {
    start: Math.min(...spans.map(({ start }) => start)),
    end: Math.max(...spans.map(({ end }) => end)),
  };
  return {
    name,
    value: { currency, value: formatAmount(value).replace(/\.00$/, '') },
    parts: [
      { pointer: '/value', span, isOnlyReading: isOnlyReading && isSure },
      { pointer: '/currency', span: figure.currency ? span : sign, isOnlyReading },
    ],
  };
}

const countLimit = (name: string, choice?: Choice): Limit | undefined =>
  choice && {
    name,
    value: Math.min(Number(choice.value / ONE), Number.MAX_SAFE_INTEGER),
    parts: [{ pointer: '', span: choice.figure, isOnlyReading: choice.isOnlyReading }],
  };
