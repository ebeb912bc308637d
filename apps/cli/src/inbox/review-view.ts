import { actionInWords, type TermLine } from '#inbox';
import { brief, listed, quoted, rows, sentence } from './layout.js';
import type { OpenReview } from './request.js';

/** What the agent says, and the Decision. They come first, so that no amount of them can push the action off the screen. */
export function reviewContextLines({ action }: OpenReview, width: number): string[] {
  return [
    ...sentence("The agent's reason, which nobody has checked:", width),
    ...quoted(action.rationale, width),
    ...sentence('Under your Decision:', width),
    ...table(actionInWords(action).authority, width),
    '',
  ];
}

/** Every value of the action, and why the receiver asks. */
export function reviewedActionLines({ action }: OpenReview, width: number): string[] {
  const { headline, parameters, reasons, warnings } = actionInWords(action);
  return [
    ...sentence('You are asked to allow this one action:', width),
    ...table(headline, width),
    ...(parameters.length > 0 ? sentence('Its other parameters, in full:', width) : []),
    ...table(parameters, width),
    ...sentence('Why the receiver asks:', width),
    ...reasons.flatMap((reason) => listed('  -', reason, width)),
    ...warnings.flatMap((warning) => sentence(`WARNING: ${warning}`, width)),
    ...sentence(`Terms ${action.receiptDigest}`, width),
  ];
}

/** The start of the action again, for when its parameters have pushed that off the screen. */
export const reminderLines = ({ action }: OpenReview, width: number): string[] => [
  ...sentence('Once more, in short:', width),
  ...table(
    actionInWords(action).headline.map((line) => ({ ...line, text: brief(line.text) })),
    width,
  ),
];

const table = (lines: TermLine[], width: number): string[] =>
  rows(
    lines.flatMap(({ label, text, caution }) => [
      { label, text },
      ...(caution ? [{ label: '  note', text: caution }] : []),
    ]),
    width,
  );
