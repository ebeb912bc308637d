import type { InboxItem } from '#approvals';
import { Statement, type Wording } from '../parts/page.js';
import { reviewOutcome } from '../review/review-outcome.js';
import { hrefOf } from '../route.js';

const OUTCOMES: Record<InboxItem['state'], Wording> = {
  APPROVED: [
    'check',
    'good',
    'Approved and signed',
    'The agent may act within these terms. You can revoke them at any time.',
  ],
  REJECTED: ['cross', 'plain', 'Rejected', 'Nothing was signed. The agent gets your words.'],
  REFUSED: [
    'cross',
    'plain',
    'Refused and signed',
    'This action will not run. The agent keeps the rest of its authority.',
  ],
  ANSWERED: ['check', 'good', 'Answer sent', 'It signs nothing, and gives the agent no authority.'],
  DELIVERED: ['check', 'plain', 'Dismissed', 'It has left your inbox.'],
  UNRENDERABLE: ['info', 'plain', 'Returned to the agent', 'The agent is told that this could not be shown.'],
  EXPIRED: [
    'clock',
    'plain',
    'This request has expired',
    'No answer came in time. That never counts as a yes.',
  ],
  CANCELLED: ['cross', 'plain', 'This request was withdrawn', 'It needs no answer, and nothing was signed.'],
  PENDING: ['info', 'plain', 'This request was erased', 'It can no longer be answered.'],
};

const ALREADY: Partial<Record<InboxItem['state'], string>> = {
  APPROVED: 'Already approved',
  REJECTED: 'Already rejected',
  REFUSED: 'Already refused',
  ANSWERED: 'Already answered',
};

/** How a request ended. `by` is unknown when this page sent an answer and heard nothing back. */
export function Outcome({ item, by }: { item: InboxItem; by: 'this page' | 'another page' | 'unknown' }) {
  const isReview = item.type === 'review';
  const isErased = !isReview && !item.message && by !== 'this page';
  const [icon, tone, title, meaning] =
    (isReview && reviewOutcome(item)) ||
    OUTCOMES[isErased && item.state === 'DELIVERED' ? 'PENDING' : item.state];
  const already = by === 'this page' ? undefined : ALREADY[item.state];
  return (
    <Statement icon={icon} tone={already ? 'plain' : tone} title={already ?? title}>
      {(!already || isReview) && <p>{meaning}</p>}
      {already && by === 'another page' && <p>That was done earlier, or on another of your devices.</p>}
      {already && by === 'unknown' && (
        <p>The connection dropped. An answer has counted, from here or from another of your devices.</p>
      )}
      {isErased && <p>Its text has been erased, here and in the ledger.</p>}
      <a class="button primary" href={hrefOf()}>
        Back to the inbox
      </a>
      {item.state === 'APPROVED' && (
        <a class="button" href={hrefOf('agents')}>
          See what your agents may do
        </a>
      )}
    </Statement>
  );
}
