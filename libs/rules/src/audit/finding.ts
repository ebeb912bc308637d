const SEVERITIES = {
  ALLOW_AFTER_REVOCATION: 'violation',
  ALLOW_OUTSIDE_VALIDITY: 'violation',
  ALLOW_ON_INVALID_CHAIN: 'violation',
  ALLOW_OUT_OF_SCOPE: 'violation',
  ALLOW_REPLAYED: 'violation',
  RECEIPT_MISMATCH: 'violation',
  RECEIPT_NOT_IN_BUNDLE: 'violation',
  EVIDENCE_WAS_REJECTION: 'violation',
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
} as const;

export type FindingCode = keyof typeof SEVERITIES;

export interface Finding {
  code: FindingCode;
  severity: 'violation' | 'notice';
  /** The record that the finding is about: a Receipt, or for a total, the Mandate or Decision. */
  recordId: string;
  /** Its place in the log. Ids can repeat, and this cannot. */
  index?: number;
  /** The ids of the other records involved. */
  related: string[];
  message: string;
}

/** Notices that an ALLOW could not be replayed in full. */
export const NOT_REPLAYED: readonly FindingCode[] = ['EVIDENCE_MISSING', 'NOT_CHECKABLE', 'RECEIPT_IN_DOUBT'];
const CAME_LATE: readonly FindingCode[] = ['ALLOW_BEFORE_REVOCATION_KNOWN', 'RECORDED_AFTER_REVOCATION'];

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
  related,
  message,
});

/** Whether a finding fails an audit. A strict one also fails on ALLOWs that came late or could not be replayed. */
export const fails = ({ code, severity }: Finding, strict = false): boolean =>
  severity === 'violation' || (strict && (NOT_REPLAYED.includes(code) || CAME_LATE.includes(code)));
