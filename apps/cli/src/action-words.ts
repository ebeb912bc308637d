import { cut } from '#hacp';
import type { ActionSummary } from '#rules';

export const moneyText = (currency?: string, amount?: string): string =>
  amount === undefined ? '' : `${cut(currency ?? '')} ${amount}`;

/** Such as "order.place, USD 120.00, by AGENT, at RECEIVER". It is empty if the records say none of that. */
export const describeAction = ({ action, currency, amount, agent, receiver }: ActionSummary): string =>
  [
    action && cut(action),
    moneyText(currency, amount),
    agent && `by ${cut(agent)}`,
    receiver && `at ${cut(receiver)}`,
  ]
    .filter(Boolean)
    .join(', ');

export const ACTION_HEADINGS = ['VERDICT', 'ACTION', 'AMOUNT', 'AGENT', 'RECEIVER'];

/** The cells under `ACTION_HEADINGS`. */
export const actionCells = ({
  verdict,
  action,
  currency,
  amount,
  agent,
  receiver,
}: Omit<ActionSummary, 'verdict'> & { verdict?: string }): string[] =>
  [verdict, action, moneyText(currency, amount), agent, receiver].map((cell) => cut(cell || '-'));
