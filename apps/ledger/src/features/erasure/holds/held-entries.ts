import type { Hold } from '#api';
import { unique, type Chain } from '#rules';
import { yieldToRequests } from '#scheduling';
import { slices } from '#sql';
import { keyFromText, keyText, lookupText, type Snapshot } from '../../../core/index.js';
import { decisionTarget, holdTargetsOf, type HoldsInForce, type HoldTarget } from './holds-in-force.js';

/** Those of these entries that name a held chain. A Receipt can name one chain while its envelope is under another. */
export async function heldEntries(
  { facts }: Snapshot,
  indexes: readonly number[],
  holds: HoldsInForce,
): Promise<Map<number, Hold>> {
  const held = new Map<number, Hold>();
  if (holds.all.length === 0) return held;
  for (const some of slices(indexes, 512)) {
    const refs = (await facts.entries(some)).flatMap(({ idx, ref }) =>
      ref ? [[idx, keyText(ref)] as const] : [],
    );
    const links = await facts.linksBy('id', unique(refs.map(([, ref]) => ref)).map(keyFromText));
    const chainOf = await facts.chains(links.map(({ id }) => id));
    const holdOn = new Map(links.map(({ id }) => [lookupText(id), holds.on(targetsAbove(chainOf(id)))]));
    for (const [index, ref] of refs) {
      const hold = holdOn.get(ref);
      if (hold) held.set(index, hold);
    }
    await yieldToRequests();
  }
  return held;
}

/** A Mandate's parent may be under another Decision than the one that it names, and a held Decision need not be logged. */
const targetsAbove = ({ decisions, missing }: Chain): HoldTarget[] => [
  ...decisions.flatMap(holdTargetsOf),
  ...missing.map(decisionTarget),
];
