import { z } from 'zod';
import { parseAmount } from './decimal.js';
import { Digest, Id, Proof, Time, type HacpRecord, type Named } from './schemas.js';

// This project's extension of HACP: what a receiver and a person say about one envelope, beside its Receipts.

const header = <T extends string>(type: T) => ({
  v: z.literal(1),
  type: z.literal(type),
  id: Id,
  createdAt: Time,
  actionDigest: Digest,
  proof: Proof,
});

export const OutcomeResult = z.enum(['SUCCEEDED', 'FAILED', 'UNKNOWN']);
export type OutcomeResult = z.infer<typeof OutcomeResult>;

export const ReviewAnswer = z.enum(['APPROVED', 'REFUSED']);
export type ReviewAnswer = z.infer<typeof ReviewAnswer>;

/** A sum of money as HACP writes it. */
export const MoneyValue = z.object({
  currency: Id,
  value: z
    .union([z.string(), z.number()])
    .refine((value) => parseAmount(value) !== undefined, 'expected plain decimal digits, such as "599.00"'),
});
export type MoneyValue = z.infer<typeof MoneyValue>;

/** A receiver's claim on the totals above an envelope. */
export const Reservation = z.looseObject({ ...header('reservation'), verifier: Id, audience: Id });

/** What became of an allowed action. `FAILED` says that it surely had no effect. */
export const ActionOutcome = z.looseObject({
  ...header('outcome'),
  verifier: Id,
  result: OutcomeResult,
  amount: MoneyValue.optional().describe("The final amount, if it is lower than the envelope's"),
});

/** A person's answer to a REVIEW. */
export const Review = z.looseObject({
  ...header('review'),
  reviewer: Id,
  receiptDigest: Digest,
  answer: ReviewAnswer,
  notAfter: Time,
});

export const ExtensionRecord = z.discriminatedUnion('type', [Reservation, ActionOutcome, Review]);
export const EXTENSION_TYPES = ['reservation', 'outcome', 'review'] as const;

export type Reservation = Named<z.infer<typeof Reservation>>;
export type ActionOutcome = Named<z.infer<typeof ActionOutcome>>;
export type Review = Named<z.infer<typeof Review>>;
export type ExtensionRecord = Reservation | ActionOutcome | Review;
export type ExtensionType = ExtensionRecord['type'];

/** Any record that a party signs. */
export type SignedRecord = HacpRecord | ExtensionRecord;
export type SignedType = SignedRecord['type'];

export const isExtensionType = (type: unknown): type is ExtensionType =>
  EXTENSION_TYPES.some((each) => each === type);
