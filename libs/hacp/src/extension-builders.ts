import { digestOf, withoutUndefined } from './canonical.js';
import type {
  ActionOutcome,
  ExtensionRecord,
  ExtensionType,
  Reservation,
  Review,
} from './extension-records.js';
import { parseSignedRecord } from './parse-record.js';
import { signRecord, type Signer, type Unsigned } from './proof.js';
import type { Receipt } from './schemas.js';

const ID_PREFIXES: Record<ExtensionType, string> = { reservation: 'rsv_', outcome: 'out_', review: 'rvw_' };

type Given<T> = Omit<T, 'v' | 'type' | 'id' | 'createdAt' | 'proof'> & { id?: string };

/**
 * A receiver's claim on the totals above an envelope. It counts once the ledger has granted it.
 *
 * @example
 * const reservation = await createReservation({ verifier, audience, actionDigest: digestOf(envelope) }, signer);
 * await ledger.reserve(envelope, reservation);
 */
export const createReservation = (
  terms: Given<Reservation>,
  signer: Signer,
  at = new Date(),
): Promise<Reservation> => signExtension('reservation', terms, signer, at);

/**
 * Says what became of an allowed action.
 *
 * @example
 * await ledger.record(await createOutcome({ verifier, actionDigest, result: 'FAILED' }, signer));
 */
export const createOutcome = (
  terms: Given<ActionOutcome>,
  signer: Signer,
  at = new Date(),
): Promise<ActionOutcome> => signExtension('outcome', terms, signer, at);

/**
 * Answers a REVIEW. An approval lets the same envelope run once, until `notAfter`.
 *
 * @example
 * await ledger.record(await createReview(receipt, { reviewer: alice, answer: 'APPROVED', notAfter }, signer));
 */
export function createReview(
  receipt: Receipt,
  terms: Omit<Given<Review>, 'actionDigest' | 'receiptDigest'>,
  signer: Signer,
  at = new Date(),
): Promise<Review> {
  const about = { actionDigest: receipt.actionDigest, receiptDigest: digestOf(receipt) };
  return signExtension('review', { ...terms, ...about }, signer, at);
}

/** The members that every extension record begins with. */
export const newExtensionHeader = (type: ExtensionType, at = new Date()) => ({
  v: 1,
  type,
  id: `${ID_PREFIXES[type]}${crypto.randomUUID()}`,
  createdAt: at.toISOString(),
});

async function signExtension<T extends ExtensionRecord>(
  type: T['type'],
  terms: Given<T>,
  signer: Signer,
  at: Date,
): Promise<T> {
  const { id, ...header } = newExtensionHeader(type, at);
  const payload = { id, ...withoutUndefined(terms), ...header };
  return parseSignedRecord(await signRecord(payload as unknown as Unsigned<Review>, signer, at)) as T;
}
