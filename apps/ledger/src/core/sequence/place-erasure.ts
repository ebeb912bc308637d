import type { Leaf } from '#evidence';
import { Refusal } from '#hacp';
import type { LogState } from '#kinds';
import type { Submission } from '../format/submission.js';
import type { Batch } from './batch.js';

export const erasureOutdated = (what: string): Refusal =>
  new Refusal(
    'ERASURE_OUTDATED',
    `${what} was logged after the entries to erase were chosen: choose them again`,
  );

/**
 * An erasure has a batch to itself. Its chains had ended in the view that it was made from, and they still have unless
 * something has been logged under them since.
 */
export function placeErasure(
  erasure: Submission,
  log: LogState,
  batch: Batch,
): { index: number; leaf: Leaf } | Refusal {
  if (erasure.erases?.isLive !== false)
    return new Refusal('CHAIN_LIVE', 'a chain that is live cannot be erased');
  if (log.changeUnderErasure) return erasureOutdated(log.changeUnderErasure);
  return { index: batch.nextIndex, leaf: batch.add(erasure) };
}
