import { z } from 'zod';
import {
  cut,
  formatAmount,
  isObject,
  parameterOf,
  parseAmount,
  Verdict,
  type ActionEnvelope,
  type Amount,
  type Receipt,
} from '#hacp';
import { decisionIdOf } from './chain.js';
import { isExtension, type Content } from './entry.js';
import { receiversOf, type FindLink } from './selection.js';

/** Who did what, in whose name and for how much. A member is absent where the records at hand do not say. */
export const ActionSummary = z
  .object({
    principal: z.string(),
    agent: z.string(),
    receiver: z.string(),
    action: z.string().describe("The envelope's action.type"),
    target: z.string(),
    amount: z.string().describe('A decimal number'),
    currency: z.string(),
    verdict: Verdict,
    decisionId: z.string(),
    mandateId: z.string(),
  })
  .partial();
export type ActionSummary = z.infer<typeof ActionSummary>;

export interface Money {
  currency: string;
  value: Amount;
}

/** Reads `{currency, value}`, as a parameter or a limit gives it. */
export function moneyOf(given: unknown): Money | undefined {
  if (!isObject(given) || typeof given.currency !== 'string') return undefined;
  const value = parseAmount(given.value);
  return value === undefined ? undefined : { currency: given.currency, value };
}

export const describeMoney = ({ currency, value }: Money): string =>
  `${cut(currency)} ${formatAmount(value)}`;

/** What an action costs, if its parameter `amount` can be read. */
export const amountOf = ({ action }: ActionEnvelope): Money | undefined =>
  moneyOf(parameterOf(action, 'amount'));

/** Where a Receipt and its envelope name different Mandates, the envelope counts: it is what the agent signed. */
export function summarizeAction(
  { envelope, receipt }: { envelope?: ActionEnvelope; receipt?: Receipt },
  find: FindLink,
): ActionSummary {
  const money = envelope && amountOf(envelope);
  const { principal, decisionId, mandateId } = summarizeAuthority(
    (envelope ?? receipt)?.mandateRef ?? '',
    find,
  );
  return {
    principal,
    agent: envelope?.agent,
    receiver: receipt?.verifier,
    action: envelope?.action.type,
    target: envelope?.action.target,
    amount: money && formatAmount(money.value),
    currency: money?.currency,
    verdict: receipt?.verdict,
    decisionId,
    mandateId,
  };
}

/** The same for any one entry of an action, with no chain at hand. It is empty for other kinds. */
export function summarizeEntry(
  content: Content,
  envelopeOf: (digest: string) => ActionEnvelope | undefined,
): ActionSummary {
  const noLinks = () => undefined;
  if (content.kind === 'action-envelope') return summarizeAction({ envelope: content.record }, noLinks);
  if (content.kind !== 'receipt' && !isExtension(content)) return {};
  const envelope = envelopeOf(content.record.actionDigest);
  const receipt = content.kind === 'receipt' ? content.record : undefined;
  return { ...summarizeAction({ envelope, receipt }, noLinks), receiver: receiversOf(content)[0] };
}

/** The same for a Decision or a Mandate, by its id. `agent` is the Mandate's holder. */
export function summarizeAuthority(id: string, find: FindLink): ActionSummary {
  const link = find(id);
  const decision = link && find(decisionIdOf(link));
  return {
    principal: decision?.kind === 'decision' ? decision.principal : undefined,
    agent: link?.kind === 'mandate' ? link.subject : undefined,
    decisionId: link && decisionIdOf(link),
    mandateId: id === '' || link?.kind === 'decision' ? undefined : id,
  };
}
