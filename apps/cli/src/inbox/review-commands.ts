import type { Review } from '#hacp';
import type { ReviewOptions } from '#inbox';
import { EXIT, warn } from '../output.js';
import { sentence } from './layout.js';
import type { InboxOptions, Person } from './person.js';
import { printLines, unlessLeft, WIDTH } from './printing.js';
import type { OpenReview } from './request.js';
import { decideReview, signAnswer } from './review-dialog.js';
import { reviewContextLines, reviewedActionLines } from './review-view.js';
import type { Terminal } from './terminal.js';

// What `show`, `approve` and `reject` do with a review.

export function printReview(
  options: InboxOptions,
  open: OpenReview,
  { review, words }: { review?: Review; words?: string } = {},
): void {
  const { id, type, action } = open;
  const lines = [
    ...reviewContextLines(open, WIDTH),
    ...reviewedActionLines(open, WIDTH),
    ...(words ? sentence(words, WIDTH) : []),
  ];
  const state = review?.answer ?? 'PENDING';
  printLines(options, { id, type, state, ...action, termsDigest: action.receiptDigest, review }, lines);
}

/** With no terminal, the caller has said --yes. */
export async function approveReview(
  options: InboxOptions & ReviewOptions,
  person: Person,
  open: OpenReview,
  terminal?: Terminal,
): Promise<void> {
  if (!terminal) return printReview(options, open, await signAnswer(person, open, 'APPROVED', options));
  const review = await unlessLeft(terminal, decideReview(terminal, person, open, options));
  if (options.json) printReview(options, open, { review });
  if (!review) terminal.say('Nothing was signed.');
  if (review?.answer !== 'APPROVED') process.exitCode = EXIT.failed;
}

export async function refuseReview(
  options: InboxOptions & { text?: string },
  person: Person,
  open: OpenReview,
): Promise<void> {
  printReview(options, open, await signAnswer(person, open, 'REFUSED'));
  if (options.text !== undefined)
    warn('hacp-ledger: warning: a refusal carries no words, so --text was not sent');
}
