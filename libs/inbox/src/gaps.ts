import { formatAmount, ONE_USE, parseAmount } from '#hacp';
import { moneyOf, type Terms } from '#rules';
import { money } from '#words';

const UNTIL_THE_END = 'until this ends or you revoke it';

/** What these terms leave open, and a person might think was limited. */
export function gapsIn({ constraints, intent: { parameters = {} } }: Terms): string[] {
  const has = (name: string) => Object.hasOwn(constraints, name);
  const limitsEach = (limit: string, parameter: string) => has(limit) || Object.hasOwn(parameters, parameter);
  const each = moneyOf(has('maxAmount') ? constraints.maxAmount : parameters.amount);
  const times = (count: bigint) => each && money(each.currency, formatAmount(each.value * count));
  const uses = parseAmount(constraints.maxUses);
  const gaps: string[] = [];

  if (!has('maxTotalAmount')) {
    if (!limitsEach('maxAmount', 'amount')) gaps.push('Nothing limits the amount.');
    else if (uses === undefined)
      gaps.push(
        `Nothing limits the total amount. The agent can spend ${times(1n) ?? 'the amount for each action'} again and again, ${UNTIL_THE_END}.`,
      );
    else if (each && uses > ONE_USE) gaps.push(`All actions together can cost ${times(uses / ONE_USE)}.`);
  }
  if (uses === undefined && !has('maxTotalQuantity')) {
    if (limitsEach('maxQuantity', 'quantity'))
      gaps.push('Nothing limits the total number of items. The agent can repeat an action to get more.');
    else if (!has('maxTotalAmount') && !limitsEach('maxAmount', 'amount'))
      gaps.push(`The agent can act again and again, ${UNTIL_THE_END}.`);
  }
  return gaps;
}
