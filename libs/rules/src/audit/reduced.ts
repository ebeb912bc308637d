import type { VerifierEntry } from './action-history.js';
import type { ReviewEntry } from './envelope-reviews.js';
import { claimsApproval, HUMAN_APPROVED } from './review-findings.js';

/** The ledger limits the size of each of these. Under another kind's name, a record could hold anything. */
const JUDGED_MEMBERS = {
  receipt: ['id', 'actionDigest', 'verifier', 'verdict', 'mandateRef', 'evaluatedAt'],
  reservation: ['id', 'createdAt', 'actionDigest', 'verifier', 'audience'],
  outcome: ['id', 'createdAt', 'actionDigest', 'verifier', 'result'],
  review: ['id', 'createdAt', 'actionDigest', 'reviewer', 'receiptDigest', 'answer', 'notAfter'],
};

/** Leaves out what no rule reads, so that an entry which is kept in memory is small. */
export function reduced<E extends VerifierEntry | ReviewEntry>(entry: E): E {
  const { kind, record }: VerifierEntry | ReviewEntry = entry;
  const kept = Object.fromEntries(
    Object.entries(record).filter(([name]) => JUDGED_MEMBERS[kind].includes(name)),
  ) as Record<string, unknown>;
  kept.proof = { verificationMethod: record.proof.verificationMethod };
  if (kind === 'receipt') kept.reasonCodes = claimsApproval(record) ? [HUMAN_APPROVED] : [];
  if (kind === 'outcome' && record.amount)
    kept.amount = { currency: record.amount.currency, value: record.amount.value };
  return { ...entry, record: kept };
}
