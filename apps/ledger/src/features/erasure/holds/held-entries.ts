import type { Hold } from '#api';
import { decisionIdOf, unique } from '#rules';
import { yieldToRequests } from '#scheduling';
import { slices } from '#sql';
import { keyFromText, keyText, lookupText, type Snapshot } from '../../../core/index.js';
import { holdTargetsOf, type HoldsInForce } from './holds-in-force.js';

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
    const decisions = await facts.links(links.map(decisionIdOf));
    const holdOn = new Map(
      links.map((link) => {
        const decision = decisions.get(decisionIdOf(link));
        return [
          lookupText(link.id),
          decision?.kind === 'decision' ? holds.on(holdTargetsOf(decision)) : undefined,
        ];
      }),
    );
    for (const [index, ref] of refs) {
      const hold = holdOn.get(ref);
      if (hold) held.set(index, hold);
    }
    await yieldToRequests();
  }
  return held;
}
