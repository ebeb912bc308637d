import type { ActionRow, Sheet } from '#evidence';
import { counted } from '#plural';
import { money, number } from './words.js';

/** How the outcomes of these charged rows bear on their sum. */
export function Outcomes({ rows }: { rows: ActionRow[] }) {
  const kinds: [words: string, applies: (row: ActionRow) => boolean][] = [
    ['failed and cost nothing', ({ outcome }) => outcome === 'FAILED'],
    [
      'cost less than was allowed',
      ({ outcome, amount, charged }) => outcome === 'SUCCEEDED' && charged !== amount,
    ],
    ['of unknown outcome, counted in full', ({ outcome }) => outcome === 'UNKNOWN'],
  ];
  const parts = kinds.flatMap(([words, applies]) => {
    const count = rows.filter(applies).length;
    return count === 0 ? [] : `${number(count)} ${words}`;
  });
  return parts.length === 0 ? null : <p class="small note">{parts.join('; ')}</p>;
}

/** What holds room under a total, and is in no sum of spending. */
export function Reserved({ reserved, reservedWithoutAmount }: Sheet) {
  const parts = [
    ...reserved.map(
      ({ currency, amount, actions }) => `${money(currency, amount)} in ${counted(actions, 'action')}`,
    ),
    ...(reservedWithoutAmount > 0 ? [`${counted(reservedWithoutAmount, 'action')} with no amount`] : []),
  ];
  return parts.length === 0 ? null : (
    <p class="doubt">
      Reserved with no ALLOW, so not counted as spent, though it may have run: {parts.join('; ')}.
    </p>
  );
}
