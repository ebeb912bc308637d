import { CLOCK_SKEW_MS, cut, type Decision, type Receipt } from '#hacp';
import { approvalsAt } from '../review.js';
import type { CountedReview, EnvelopeReviews } from './envelope-reviews.js';
import type { FindingCode } from './finding.js';
import type { Action, AuditFacts } from './record.js';

type Fault = [code: FindingCode, why: string];

/** How an ALLOW stands with the person's reviews of its envelope. */
export interface ReviewStanding {
  /** The approval that it rests on, or would rest on if that had not expired. */
  approval?: CountedReview;
  faults: Fault[];
}

export const HUMAN_APPROVED = 'HUMAN_APPROVED';

export const claimsApproval = ({ reasonCodes }: Receipt): boolean => reasonCodes.includes(HUMAN_APPROVED);

/** Without the envelope and its Decision, nothing shows who may review, and the ALLOW is `EVIDENCE_MISSING` already. */
export function reviewStandingOf(
  action: Action,
  decision: Decision | undefined,
  facts: Pick<AuditFacts, 'key'>,
): ReviewStanding {
  if (!decision || !action.envelope) return { faults: [] };
  const { receipt, time, history } = action;
  const reviews = history?.reviewsBy(decision.principal, facts);
  const given = (reviews?.approvalsFor(receipt.verifier) ?? []).filter((each) => wasGivenBy(each, time));
  const [holding] = approvalsAt(given, time);
  const approval = holding ?? (claimsApproval(receipt) ? given.at(-1) : undefined);
  const refusal = reviews && refusalFault(action, reviews, holding !== undefined);
  const isExplained = holding || !claimsApproval(receipt) || refusal?.[0] === 'ALLOW_AFTER_REFUSAL';
  const unapproved = isExplained ? undefined : approvalFault(action, approval, reviews);
  return { approval, faults: [refusal, unapproved].filter((fault) => fault !== undefined) };
}

/** An approval may reach the log late, but one that was signed after an ALLOW cannot have been its reason. */
const wasGivenBy = ({ review, entry }: CountedReview, time: number): boolean =>
  Math.min(Date.parse(review.createdAt), Date.parse(entry.recordedAt)) <= time + CLOCK_SKEW_MS;

function approvalFault({ time }: Action, expired?: CountedReview, reviews?: EnvelopeReviews): Fault {
  if (expired)
    return [
      'ALLOW_OUTSIDE_VALIDITY',
      `on an approval (entry ${expired.entry.index}) that ended at ${cut(expired.review.notAfter)}`,
    ];
  if (reviews?.unmatched && wasGivenBy(reviews.unmatched, time))
    return [
      'EVIDENCE_MISSING',
      `on an approval (entry ${reviews.unmatched.entry.index}) whose REVIEW Receipt the evidence lacks`,
    ];
  return [
    'ALLOW_WITHOUT_APPROVAL',
    `saying ${HUMAN_APPROVED}, and the evidence holds no earlier approval of its REVIEW by the Decision's principal or organization`,
  ];
}

/** Only a receiver that asked for a review has reason to look for the answer, so for any other a refusal is a notice. */
function refusalFault(action: Action, reviews: EnvelopeReviews, isApproved: boolean): Fault | undefined {
  if (!reviews.refusal) return undefined;
  const { receipt, time } = action;
  const { index, recordedAt } = reviews.refusal.entry;
  const refused = `the person refused it (entry ${index}, recorded at ${recordedAt})`;
  const waited = time - Date.parse(recordedAt);
  const isViolation = isApproved
    ? waited > CLOCK_SKEW_MS
    : reviews.hasRefused(receipt.verifier) && (waited >= 0 || claimsApproval(receipt));
  if (isViolation) return ['ALLOW_AFTER_REFUSAL', `although ${refused}`];
  return waited >= 0 || index < action.index
    ? ['ALLOW_BEFORE_REFUSAL_KNOWN', `and may not have learned that ${refused}`]
    : undefined;
}
