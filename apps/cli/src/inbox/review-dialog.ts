import { APPROVAL_LIMITS } from '#approvals';
import type { Review, ReviewAnswer } from '#hacp';
import { localTime, type ReviewOptions } from '#inbox';
import type { Person } from './person.js';
import { expectState, type OpenReview } from './request.js';
import { reminderLines, reviewContextLines, reviewedActionLines } from './review-view.js';
import type { Terminal } from './terminal.js';

/** Signs an answer to the action that was shown, and says so in words. */
export async function signAnswer(
  { inbox, isPinned }: Person,
  { id, action }: OpenReview,
  answer: ReviewAnswer,
  options?: ReviewOptions,
): Promise<{ review: Review; words: string }> {
  const item = await inbox.review(id, action, answer, options);
  expectState(item, answer);
  const { review } = item;
  const meaning =
    answer === 'APPROVED'
      ? `Approved ${id}. It may run once, until ${localTime(review.notAfter)}.`
      : `Refused ${id}. That action will not run.`;
  return {
    review,
    words: `${meaning}${isPinned ? ' The ledger has proved that it holds your answer.' : ''}`,
  };
}

/** Shows an action, and signs what the person says. It gives nothing if they leave it for later. */
export async function decideReview(
  terminal: Terminal,
  person: Person,
  open: OpenReview,
  { validForSeconds = APPROVAL_LIMITS.defaultApprovalSeconds }: ReviewOptions = {},
): Promise<Review | undefined> {
  await terminal.page(['', ...reviewContextLines(open, terminal.width)]);
  for (;;) {
    const lines = reviewedActionLines(open, terminal.width);
    const isSeen = await terminal.page(lines);
    if (isSeen && lines.length > terminal.height) terminal.write(reminderLines(open, terminal.width));
    const question = `Let it run once, within ${validForSeconds / 60} minutes?`;
    const choice = isSeen
      ? await terminal.choose(question, ['yes', 'no', 'later'])
      : await terminal.choose('To approve, show it all.', ['show', 'no', 'later']);
    if (choice === 'later') return undefined;
    if (choice === 'show') continue;
    const answer = choice === 'yes' ? 'APPROVED' : 'REFUSED';
    const { review, words } = await signAnswer(person, open, answer, { validForSeconds });
    terminal.say(words);
    return review;
  }
}
