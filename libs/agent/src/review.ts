import type { RequestedReview } from '#approvals';
import type { ApprovalsClient } from './approvals-client.js';
import type { ActionResult } from './send.js';
import { unlessAborted, untilSettled, type WaitingOptions } from './waiting.js';

/** How a REVIEW is put to the person. */
export interface ReviewOptions extends Pick<WaitingOptions, 'onPending'> {
  /** Why the agent wants to act. The person sees it as unverified text. */
  rationale: string;
  /** How long the person has to answer: a day unless given. */
  expiresInSeconds?: number;
}

/** An envelope with the REVIEW that it got. */
export type HeldAction = Pick<ActionResult, 'envelope' | 'receipt'>;

/** Asks for a review and waits for its end. `wasOpen` says that nobody had answered before, so no approval can have been used. */
export async function settledReview(
  approvals: ApprovalsClient,
  { envelope, receipt }: HeldAction,
  { rationale, expiresInSeconds, onPending }: ReviewOptions,
  signal?: AbortSignal,
): Promise<{ review: RequestedReview; wasOpen: boolean }> {
  const request = { envelope, receipt, rationale, expiresInSeconds };
  const first = await unlessAborted(() => approvals.requestReview(request, { signal }), signal);
  const review = await untilSettled(first, (wait) => approvals.review(first.id, wait), { onPending, signal });
  return { review, wasOpen: first.state === 'PENDING' };
}
