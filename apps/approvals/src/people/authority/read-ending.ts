import { ActionTrail } from '#action-trail';
import type { ActionSummary } from '#approvals';
import { LedgerError } from '#client';
import type { ActionEnvelope, Mandate } from '#hacp';
import { hasTotals, parseContent, type Entry } from '#rules';
import { positionOf, type PersonRecords } from './person-records.js';

/** How many of a receiver's outcomes for one envelope are looked through for the one that settles it. */
const OUTCOMES_READ = 25;

/** What became of the action that a Receipt answers. */
export async function endingOf(
  receipt: Entry & { kind: 'receipt' },
  envelope: ActionEnvelope,
  mandate: Mandate,
  records: PersonRecords,
): Promise<Pick<ActionSummary, 'review' | 'outcome' | 'finalAmount' | 'unreserved'>> {
  const { actionDigest, verdict, verifier, reasonCodes } = receipt.record;
  // A Receipt's reason only says where to look. The answer is that of the logged review that counts.
  const wasAsked = verdict === 'REVIEW' || reasonCodes.some((code) => code.startsWith('HUMAN_'));
  const reviews = wasAsked ? await records.ledger.reviews(actionDigest).catch(unlessTooOld) : [];

  const trail = new ActionTrail(envelope);
  const queries = [
    { actionDigest, kind: 'reservation', limit: 1 },
    { actionDigest, kind: 'outcome', receiver: verifier, limit: OUTCOMES_READ },
  ] as const;
  for (const query of verdict === 'ALLOW' ? queries : [])
    for (const logged of await records.search(query).then(({ items }) => items, unlessTooOld))
      trail.see({ ...parseContent(logged.leaf.kind, logged.record), ...positionOf(logged) });

  const { review, reservation, outcome, finalAmount } = trail.ofReceipt(receipt, reviews);
  const isUnreserved = verdict === 'ALLOW' && hasTotals(mandate) && reservation?.verifier !== verifier;
  return { review: review?.answer, outcome, finalAmount, unreserved: isUnreserved || undefined };
}

/** A ledger that does not know these kinds of entry refuses the question, and holds none. */
function unlessTooOld(error: unknown): never[] {
  if (error instanceof LedgerError && [400, 404].includes(error.status)) return [];
  throw error;
}
