import type { ActionSummary } from '#approvals';
import { valueInWords } from './terms-in-words.js';

/** Something that became of an action. A warning needs the person's attention. */
export interface EndingNote {
  text: string;
  isWarning?: boolean;
}

/** An action's review and outcome, and whether the ledger has counted it. */
export function endingInWords({ review, outcome, finalAmount, unreserved }: ActionSummary): EndingNote[] {
  const outcomes = {
    SUCCEEDED: {
      text: finalAmount ? `It succeeded, for ${valueInWords(finalAmount)} in the end.` : 'It succeeded.',
    },
    FAILED: { text: 'It failed, and had no effect.' },
    UNKNOWN: { text: 'The receiver does not know whether it took effect.', isWarning: true },
  };
  return [
    review && { text: review === 'APPROVED' ? 'Approved in a review.' : 'Refused in a review.' },
    outcome && outcomes[outcome],
    unreserved && {
      text: "The receiver did not reserve, so this is not in the ledger's count.",
      isWarning: true,
    },
  ].filter((note) => !!note);
}
