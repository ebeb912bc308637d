import type { Authority } from '#approvals';
import { isValidlyDelegated, MAX_CHAIN_LENGTH, type Mandate } from '#hacp';

export type Standing = 'in force' | 'not yet valid' | 'ended' | 'revoked' | 'invalid' | 'unknown';

export interface Holder {
  mandate: Mandate;
  standing: Standing;
  /** The earlier of the Mandate's end and that of its `notAfter` constraint. */
  until: string;
  delegates: Holder[];
}

/** Whether an agent may be able to act under it, now or later. */
export const mayHold = ({ standing, delegates }: Holder): boolean =>
  ['in force', 'not yet valid', 'unknown'].includes(standing) || delegates.some(mayHold);

/** Who holds a Decision's authority, each with their sub-agents. A Mandate whose parent is not listed stands at the top. */
export function holdersOf({ decision, mandates }: Authority, now = Date.now()): Holder[] {
  const ids = new Set(mandates.map(({ mandate }) => mandate.id));
  const below = (above: Mandate[]): Holder[] =>
    mandates
      .filter(
        ({ mandate: { parentMandateRef: parent } }) =>
          (parent !== undefined && ids.has(parent) ? parent : undefined) === above.at(-1)?.id,
      )
      .map(({ mandate, status }) => {
        const chain = [...above, mandate];
        const { notAfter } = mandate.constraints;
        const until =
          typeof notAfter === 'string' && Date.parse(notAfter) < Date.parse(mandate.notAfter)
            ? notAfter
            : mandate.notAfter;
        const isWhole = chain[0]?.parentMandateRef === undefined;
        const standings: [Standing, boolean][] = [
          ['revoked', status === 'REVOKED'],
          ['ended', Date.parse(until) <= now],
          ['invalid', isWhole && !isValidlyDelegated(decision, chain)],
          ['unknown', status === 'UNKNOWN'],
          ['not yet valid', Date.parse(mandate.validFrom) > now],
        ];
        const standing = standings.find(([, applies]) => applies)?.[0] ?? 'in force';
        return { mandate, standing, until, delegates: chain.length > MAX_CHAIN_LENGTH ? [] : below(chain) };
      });
  return below([]);
}
