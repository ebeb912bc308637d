import { digestOf } from '#hacp';
import type { Caller } from '#service';
import type { Snapshot } from '../../core/index.js';

/**
 * Whether a caller may be told that the entry at an index is erased. Of the parties, only its Decision's owners may:
 * nothing shows any more which records a receiver or an agent could read.
 */
export async function mayKnowErased(
  snapshot: Snapshot,
  { parties }: Pick<Caller, 'parties'>,
  { index, erasure }: { index: number; erasure: number },
): Promise<boolean> {
  if (!parties) return true;
  if (erasure >= snapshot.size) return false;
  const { decisions } = await snapshot.erasure(erasure);
  const decision =
    decisions.find(({ entries }) => entries.some((entry) => entry.index === index))?.index ?? -1;
  const [closing] = await snapshot.erasures.closingsOf([decision]);
  const first =
    closing?.idx === erasure ? decisions : closing && (await snapshot.erasure(closing.idx)).decisions;
  const owners = first?.find((each) => each.index === decision)?.owners ?? [];
  return parties.some((party) => owners.includes(digestOf(party)));
}
