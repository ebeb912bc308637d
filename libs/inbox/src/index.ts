// The person's side of approvals, which the web inbox and the terminal client share.

export { actionInWords, type ActionInWords } from './action-in-words.js';
export { endingInWords, type EndingNote } from './ending-in-words.js';
export { gapsIn } from './gaps.js';
export { checkInvite, InboxClient, type InboxOptions, type ListOptions } from './inbox-client.js';
export { readAction, type ReviewOptions, type ShownAction } from './shown-action.js';
export { COUNT_STARTS_AGAIN, supersededInWords } from './superseded.js';
export {
  confirmationInWords,
  localTime,
  shown,
  termsInWords,
  valueInWords,
  type TermLine,
} from './terms-in-words.js';
export { readingsOf } from './typed-number.js';
export { ONLY_RESERVED_COUNTS, unreservedWarning, usageUnder, usedOnly } from './usage.js';
export type { UsageLine } from '#limit-words';
