import type { FindingCode } from '#rules';

const TITLES = new Map(
  Object.entries({
    ALLOW_AFTER_REVOCATION: 'Allowed after a revocation',
    ALLOW_OUTSIDE_VALIDITY: "Allowed outside the Mandate's time",
    ALLOW_ON_INVALID_CHAIN: 'Allowed on an invalid delegation',
    ALLOW_OUT_OF_SCOPE: 'Allowed beyond what the Mandate permits',
    ALLOW_REPLAYED: 'Allowed more than once',
    ALLOW_OVER_BUDGET: 'Allowed without a reservation, past a total',
    ALLOW_WITHOUT_APPROVAL: 'Allowed on an approval that was not given',
    ALLOW_AFTER_REFUSAL: 'Allowed although the person refused',
    RESERVATION_OVER_BUDGET: 'The ledger reserved more than a total allows',
    RESERVATION_INVALID: 'The ledger granted a reservation that it had to refuse',
    OUTCOME_OVER_AMOUNT: 'It cost more than was signed',
    RECEIPT_MISMATCH: 'The Receipt and its envelope name different Mandates',
    RECEIPT_NOT_IN_BUNDLE: 'An expected Receipt is absent',
    EVIDENCE_WAS_REJECTION: 'The Decision cites a refusal',
    EVIDENCE_NOT_AN_ACCEPTANCE: 'The Decision cites a confirmation that was not approved',
    EVIDENCE_TERMS_DIFFER: 'What was signed is not what was confirmed',
    ALLOW_BEFORE_REVOCATION_KNOWN: 'Allowed before a revocation could be known',
    RECORDED_AFTER_REVOCATION: 'Recorded well after a revocation',
    EVIDENCE_MISSING: 'Records needed to judge it are missing',
    NOT_CHECKABLE: 'Only the receiver can judge it',
    KEY_COMPROMISED_LATER: 'A key was compromised later',
    SUPERSEDED_DECISION: 'Allowed under a superseded Decision',
    LOW_ASSURANCE: 'The Decision has the lowest assurance',
    TOTAL_EXCEEDS_MANDATE: 'The total is above the limit for one action',
    STRICTER_RULE: 'A stricter verifier would refuse it',
    RECEIPT_IN_DOUBT: 'The Receipt may be forged',
    RECEIPT_NOT_EXPECTED: "The Receipt is not on its receiver's list",
    EVIDENCE_NOT_DISCLOSED: "The person's answer is not disclosed",
    EVIDENCE_NOT_BOUND: 'The Decision cites no confirmation of its terms',
    ENVELOPE_WITHOUT_RECEIPT: 'No Receipt shows whether it ran',
    ALLOW_WITHOUT_RESERVATION: 'Allowed under a total without a reservation',
    ALLOW_BEFORE_REFUSAL_KNOWN: 'Allowed by a receiver that may not have known of a refusal',
    OUTCOME_UNKNOWN: 'The receiver does not know whether it took effect',
    OUTCOME_IN_DOUBT: 'The outcome may be forged',
    OUTCOMES_CONFLICT: 'The receiver reported two different outcomes',
  } satisfies Partial<Record<FindingCode, string>>),
);

/** A newer ledger may report a code that has no title here. */
export const titleOf = (code: string): string => TITLES.get(code) ?? code;
