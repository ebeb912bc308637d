import type { Decision, Mandate } from '#hacp';
import { chainDenials } from './action-denial.js';
import type { CountedLink } from './budget-effects.js';
import { isWhole, linksOf, type Chain, type Link } from './chain.js';

type LoggedLink = Link & { index: number };

/** A Mandate's whole chain with its records. Nothing in it can change once they are logged. */
export interface RecordedChain {
  chain: Chain<LoggedLink>;
  decision: Decision;
  /** Root first. */
  mandates: Mandate[];
  leaf: Mandate;
  links: CountedLink[];
  /** Why no action can be allowed under it, if none can. */
  denials: string[];
}

/** Whether a chain leads from a Mandate up to one Decision. */
export const canAuthorize = (chain: Chain): boolean =>
  isWhole(chain) && chain.decisions.length === 1 && chain.mandates.length > 0;

/** `records` are those of a chain that `canAuthorize`, in the order of `linksOf`. */
export function recordedChainOf(
  chain: Chain<LoggedLink>,
  records: readonly (Decision | Mandate)[],
): RecordedChain {
  const [decision, ...mandates] = records as [Decision, ...Mandate[]];
  return {
    chain,
    decision,
    mandates,
    leaf: mandates.at(-1) as Mandate,
    links: linksOf(chain).map(({ index }, i) => ({
      index,
      constraints: (records[i] as Decision | Mandate).constraints,
    })),
    denials: chainDenials(decision, mandates),
  };
}
