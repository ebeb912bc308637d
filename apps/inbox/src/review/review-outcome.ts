import type { InboxItem } from '#approvals';
import { localTime } from '#inbox';
import type { Wording } from '../parts/page.js';

/** How a review ended, where that differs from other requests. */
export function reviewOutcome({ state, review }: InboxItem): Wording | undefined {
  if (state === 'APPROVED' && review)
    return [
      'check',
      'good',
      'Approved and signed',
      `This one action may run once, until ${localTime(review.notAfter)}.`,
    ];
  if (state === 'CANCELLED')
    return [
      'cross',
      'plain',
      'This request was withdrawn',
      'The agent withdrew it, or its authority was revoked. Nothing was signed.',
    ];
  if (state === 'PENDING')
    return ['clock', 'plain', 'Your answer is stored', 'It counts as soon as the ledger has recorded it.'];
  return undefined;
}
