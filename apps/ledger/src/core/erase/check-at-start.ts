import { canonicalJson } from '#hacp';
import { slices } from '#sql';
import { corrupt } from '../format/damage.js';
import { decodeEventOrErased, hasNoBody, notErased } from '../format/erased.js';
import { checkSigned, type SignedSize } from '../format/replay.js';
import { readErased } from '../read-model/erasure-index.js';
import { readFeedItemsOf, readLastCutoffs } from '../read-model/feed-items.js';
import type { Sources } from '../read-model/log-view.js';

/** So that a start takes no longer as the log grows. `fsck` and `rebuild` check every entry. */
const MAX_CUTOFFS = 16_384;
const EVENTS_AT_ONCE = 128;

/**
 * Throws if one of the latest cutoffs has lost its body with no erasure, or has another feed item since its erasure.
 * Nothing reads those events while the read models are whole, so the edit would otherwise go unseen until a rebuild.
 */
export async function checkCutoffEvents(
  { events, writable }: Sources,
  signedSize: SignedSize,
): Promise<void> {
  for (const indexes of slices(await readLastCutoffs(writable, MAX_CUTOFFS), EVENTS_AT_ONCE)) {
    const stored = await events.read(indexes);
    const blank = new Map(
      indexes.flatMap((index, i) => (stored[i] && hasNoBody(stored[i]) ? [[index, stored[i]]] : [])),
    );
    const erased = await readErased(writable, [...blank.keys()]);
    await checkSigned(erased, signedSize);
    const items = await readFeedItemsOf(writable, [...blank.keys()]);
    for (const [index, data] of blank) {
      if (!erased.has(index)) throw notErased(index);
      if (canonicalJson(decodeEventOrErased(data, index).header.feed ?? null) !== items.get(index))
        throw corrupt(index, 'has a feed item that does not match its erasure');
    }
  }
}
