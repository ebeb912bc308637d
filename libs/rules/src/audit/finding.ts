import { cut } from '#hacp';
import { LIMITS } from '../limits.js';

const SEVERITIES = {
  ALLOW_AFTER_REVOCATION: 'violation',
  ALLOW_OUTSIDE_VALIDITY: 'violation',
  ALLOW_ON_INVALID_CHAIN: 'violation',
  ALLOW_OUT_OF_SCOPE: 'violation',
  ALLOW_REPLAYED: 'violation',
  ALLOW_OVER_BUDGET: 'violation',
  ALLOW_WITHOUT_APPROVAL: 'violation',
  ALLOW_AFTER_REFUSAL: 'violation',
  RESERVATION_OVER_BUDGET: 'violation',
  RESERVATION_INVALID: 'violation',
  OUTCOME_OVER_AMOUNT: 'violation',
  OUTCOMES_CONFLICT: 'violation',
  RECEIPT_MISMATCH: 'violation',
  RECEIPT_NOT_IN_BUNDLE: 'violation',
  EVIDENCE_WAS_REJECTION: 'violation',
  EVIDENCE_NOT_AN_ACCEPTANCE: 'violation',
  EVIDENCE_TERMS_DIFFER: 'violation',
  ALLOW_BEFORE_REVOCATION_KNOWN: 'notice',
  RECORDED_AFTER_REVOCATION: 'notice',
  EVIDENCE_MISSING: 'notice',
  NOT_CHECKABLE: 'notice',
  KEY_COMPROMISED_LATER: 'notice',
  SUPERSEDED_DECISION: 'notice',
  LOW_ASSURANCE: 'notice',
  TOTAL_EXCEEDS_MANDATE: 'notice',
  STRICTER_RULE: 'notice',
  RECEIPT_IN_DOUBT: 'notice',
  RECEIPT_NOT_EXPECTED: 'notice',
  EVIDENCE_NOT_DISCLOSED: 'notice',
  EVIDENCE_NOT_BOUND: 'notice',
  ENVELOPE_WITHOUT_RECEIPT: 'notice',
  ALLOW_WITHOUT_RESERVATION: 'notice',
  ALLOW_BEFORE_REFUSAL_KNOWN: 'notice',
  OUTCOME_UNKNOWN: 'notice',
  OUTCOME_IN_DOUBT: 'notice',
  RECEIPT_UNDER_ERASED_CHAIN: 'notice',
  RECEIPT_ERASED: 'notice',
} as const;

export type FindingCode = keyof typeof SEVERITIES;

export interface Finding {
  code: FindingCode;
  severity: 'violation' | 'notice';
  /** The record that the finding is about: mostly a Receipt, and otherwise an envelope, a reservation, an outcome, a Mandate or a Decision. */
  recordId: string;
  /** Its place in the log. Ids can repeat, and this cannot. */
  index?: number;
  /** The ids of the other records involved. */
  related: string[];
  message: string;
}

/** Notices that an ALLOW could not be replayed in full. */
export const NOT_REPLAYED: readonly FindingCode[] = ['EVIDENCE_MISSING', 'NOT_CHECKABLE', 'RECEIPT_IN_DOUBT'];
const FAIL_STRICT: readonly FindingCode[] = [
  ...NOT_REPLAYED,
  'ALLOW_BEFORE_REVOCATION_KNOWN',
  'RECORDED_AFTER_REVOCATION',
  'ENVELOPE_WITHOUT_RECEIPT',
  'ALLOW_WITHOUT_RESERVATION',
  'ALLOW_BEFORE_REFUSAL_KNOWN',
  'OUTCOME_IN_DOUBT',
  'RECEIPT_UNDER_ERASED_CHAIN',
  'RECEIPT_ERASED',
];

export const finding = (
  code: FindingCode,
  about: { id: string; index?: number },
  related: string[],
  message: string,
): Finding => ({
  code,
  severity: SEVERITIES[code],
  recordId: about.id,
  index: about.index,
  related: related.map((id) => cut(id, LIMITS.idBytes)),
  message,
});

const MAX_LISTED = 10;

/** Items for a message. One Mandate's lists recur in the findings of all its Receipts, so they must stay short. */
export function listed(items: readonly string[], separator = ', '): string {
  const shown = items.slice(0, MAX_LISTED).map((item) => cut(item));
  return shown.join(separator) + (items.length > MAX_LISTED ? ` and ${items.length - MAX_LISTED} more` : '');
}

/** Whether a finding fails an audit. A strict one also fails on actions that came late, or could not be judged. */
export const fails = ({ code, severity }: Finding, strict = false): boolean =>
  severity === 'violation' || (strict && FAIL_STRICT.includes(code));
