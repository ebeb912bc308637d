import { systemError } from '#hcp';
import { questionOf, unanswered } from './proposals.js';
import { FORGOTTEN } from './questions.js';
import { askerOf, Entries, openContent, type StoredRequest, type Transition } from './request.js';
import { endReview } from './reviews.js';

// The ways in which a request ends with no answer from the person.

export function expire(request: StoredRequest, now: number): Transition {
  if (request.type === 'notification') return { set: FORGOTTEN };
  if (request.type === 'review') return endReview('EXPIRED');
  const entries = new Entries(request.logged_at, now);
  const content = unanswered(entries, openContent(request));
  const response = systemError(questionOf(content.message).refId, 'EXPIRED', 'Nobody answered in time.');
  entries.fromClient(response);
  return entries.with({ state: 'EXPIRED', listed: 0, content: { ...content, response } });
}

/** Changes nothing that has ended, or that the person has signed. `message` is the agent's own HCP cancel, if it sent one. */
export function cancel(
  request: StoredRequest,
  now: number,
  message?: Record<string, unknown>,
): Transition | undefined {
  if (!request.listed) return undefined;
  if (request.type === 'notification') return { set: { ...FORGOTTEN, state: 'CANCELLED' } };
  if (request.type === 'review') return endReview('CANCELLED');
  const entries = new Entries(request.logged_at, now);
  const content = unanswered(entries, openContent(request));
  const { refId } = questionOf(content.message);
  entries.fromAgent(message ?? askerOf(content.message).cancel(refId));
  const response = systemError(refId, 'CANCELLED');
  return entries.with({ state: 'CANCELLED', listed: 0, content: { ...content, response } });
}

/** Signed records stay until the ledger has them, since it may hold them already, and the agent must then hear of it. */
export const erase = ({ listed, state }: Pick<StoredRequest, 'listed' | 'state'>): Transition => ({
  set: {
    ...FORGOTTEN,
    conversation: null,
    erased: 1,
    state: listed && state === 'PENDING' ? 'CANCELLED' : state,
  },
});

/** The ledger has erased the Decision, so nothing that was signed under it will be recorded or told to an agent. */
export const eraseWithChain = (request: Pick<StoredRequest, 'listed' | 'state'>): Transition => ({
  set: {
    ...erase(request).set,
    state: request.state === 'PENDING' ? 'CANCELLED' : request.state,
    decision_id: null,
    mandate_id: null,
    chain_digest: null,
    unrecorded: null,
    under_review: null,
    review: null,
  },
});
