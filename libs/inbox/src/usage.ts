import type { Authority } from '#approvals';
import { MAX_CHAIN_LENGTH, type Decision, type Mandate } from '#hacp';
import { usageInWords, type UsageLine } from '#limit-words';
import { counted } from '#plural';
import { hasTotals, type Usage } from '#rules';

export const ONLY_RESERVED_COUNTS = 'This counts what receivers have reserved with the ledger.';

/** What the person must know if a Decision's count is too low. */
export const unreservedWarning = ({ unreserved }: Authority): string | undefined =>
  unreserved
    ? `At least ${counted(unreserved, 'action')} ${unreserved === 1 ? 'was' : 'were'} allowed without a reservation, and ${unreserved === 1 ? 'is' : 'are'} not in this count. Less may be left than it says.`
    : undefined;

/**
 * What is used and left under a Decision or one of its Mandates: no line if it has no total, and nothing if its usage or
 * that of a total above it was not read. The limits are taken from the signed records, and not from the service.
 */
export function usageUnder(authority: Authority, record: Decision | Mandate): UsageLine[] | undefined {
  if (!hasTotals(record)) return [];
  const top = { record: authority.decision, usage: authority.usage };
  const chain: { record: Decision | Mandate; usage?: Usage }[] = [];
  for (let id = record.type === 'mandate' ? record.id : undefined; id !== undefined;) {
    const held = authority.mandates.find(({ mandate }) => mandate.id === id);
    if (!held || chain.length >= MAX_CHAIN_LENGTH) return undefined;
    chain.push({ record: held.mandate, usage: held.usage });
    id = held.mandate.parentMandateRef;
  }
  const bounded = [...chain, top].filter((link) => hasTotals(link.record));
  const read = bounded.flatMap((link) =>
    link.usage ? { ...link.usage, limits: link.record.constraints } : [],
  );
  const [own, ...above] = read;
  return own && read.length === bounded.length ? usageInWords(own, above) : undefined;
}

/** Nothing is left to use once authority has ended, whatever its totals say. */
export const usedOnly = ({ used, limit }: UsageLine): string => `${used} of ${limit} used`;
