import type { ReviewedAction } from '#approvals';
import { LedgerError, type LedgerClient } from '#client';
import type { StatusStatement } from '#evidence';
import { quote, Refusal, sameJson, totalsIn, type ActionEnvelope, type Decision, type Mandate } from '#hacp';
import { hasTotals } from '#rules';

export interface ActionChain {
  decision: Decision;
  /** Root first. */
  mandates: Mandate[];
  leaf: Mandate;
  status: StatusStatement;
}

export const unlessMissing = <T>(lookUp: Promise<T>): Promise<T | undefined> =>
  lookUp.catch((error: unknown) => {
    if (error instanceof LedgerError && error.code === 'NOT_FOUND') return undefined;
    throw error;
  });

/** The whole chain that an envelope names. Another agent's is refused like one that does not exist. */
export async function chainOf(
  ledger: LedgerClient,
  { agent, mandateRef }: ActionEnvelope,
): Promise<ActionChain> {
  const chain = mandateRef === '' ? undefined : await unlessMissing(ledger.chain(mandateRef));
  const leaf = chain?.mandates.at(-1);
  if (chain?.decision && leaf?.subject === agent && chain.status.status !== 'UNKNOWN')
    return { decision: chain.decision, mandates: chain.mandates, leaf, status: chain.status };
  throw new Refusal(
    'CHAIN_NOT_RECORDED',
    `the ledger has no Mandate ${quote(mandateRef)} for this agent, with a whole chain up to one of this service's people`,
  );
}

/** What is used of a chain's totals. A Mandate that only repeats the totals above it never has less room, and is left out. */
export function totalsOf(
  ledger: LedgerClient,
  { decision, mandates }: ActionChain,
): Promise<ReviewedAction['totals']> {
  const links = [decision, ...mandates];
  const limits = links.map(({ constraints }) =>
    totalsIn(constraints).map((name) => [name, constraints[name]]),
  );
  const binding = links.filter(
    (link, i) => hasTotals(link) && (i === 0 || !sameJson(limits[i], limits[i - 1])),
  );
  return Promise.all(binding.map(async ({ id }) => ({ id, usage: await ledger.usage(id) })));
}
