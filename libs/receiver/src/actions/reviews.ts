import { verifySignature } from '#ed25519';
import {
  digestOf,
  hasValidProof,
  keyUseFault,
  publicKeyOf,
  PURPOSES,
  Refusal,
  speaksFor,
  type Decision,
  type Receipt,
  type Review,
} from '#hacp';
import { LedgerError, type LedgerClient } from '#client';
import { approvalsAt, countingReviews, isRefused, type KeyState } from '#rules';
import type { LedgerResolver } from '../ledger-resolver.js';

/** A REVIEW is still open, is approved, or ends in a DENY with this reason code. */
export type ReviewState =
  'OPEN' | 'APPROVED' | 'HUMAN_REFUSED' | 'APPROVAL_EXPIRED' | 'APPROVAL_KEY_NOT_VALID';

/** What the person has answered to a REVIEW. The ledger says which reviews exist; their signatures and signers are checked here. */
export async function reviewStateOf(
  receipt: Receipt,
  { principal }: Decision,
  now: Date,
  { ledger, resolver }: { ledger: LedgerClient; resolver: LedgerResolver },
): Promise<ReviewState> {
  const logged = await ledger.reviews(receipt.actionDigest).catch((error: unknown) => {
    // A ledger from before reviews has no such route, and so none of them.
    if (error instanceof LedgerError && error.status === 404) return [];
    throw error;
  });
  const signed = await Promise.all(logged.map((review) => withSigningKey(review, resolver)));
  const counting = countingReviews(signed, principal);
  if (isRefused(counting)) return 'HUMAN_REFUSED';
  const receiptDigest = digestOf(receipt);
  const answer = counting.find(({ review }) => review.receiptDigest === receiptDigest);
  if (!answer) return 'OPEN';
  const signedAt = Date.parse(answer.review.proof.createdAt);
  if (keyUseFault(answer.key, { to: 'rely', purpose: PURPOSES.review, signedAt }))
    return 'APPROVAL_KEY_NOT_VALID';
  return approvalsAt([answer], now.getTime()).length > 0 ? 'APPROVED' : 'APPROVAL_EXPIRED';
}

/** The key is never taken from the cache, since neither a status nor a mirror's check of the chain covers it. */
async function withSigningKey(
  review: Review,
  resolver: LedgerResolver,
): Promise<{ review: Review; key: KeyState }> {
  const key = await resolver.fetchKey(review.proof.verificationMethod);
  if (key && speaksFor(key, review) && (await hasValidProof(review, publicKeyOf(key), verifySignature)))
    return { review, key };
  throw new Refusal('UNEXPECTED_ANSWER', 'the ledger shows a review that its reviewer did not sign');
}
