import { CLOCK_SKEW_MS, digestOf, type Decision } from '#hacp';
import { settles } from '../budget.js';
import type { Entry, Position } from '../entry.js';
import { reviewersOf } from '../review.js';
import { EnvelopeReviews, type Keys, type ReviewEntry, type ReviewRequest } from './envelope-reviews.js';

export type ReceiptEntry = Entry & { kind: 'receipt' };
export type ReservationEntry = Entry & { kind: 'reservation' };
export type OutcomeEntry = Entry & { kind: 'outcome' };
/** What a receiver says of an envelope. */
export type VerifierEntry = ReceiptEntry | ReservationEntry | OutcomeEntry;

/** An ALLOW, with the time that it claims and the key that signed it. */
export interface Allow extends Position {
  time: number;
  key: string;
}

/** What one verifier did about one envelope. Of each thing, only the first in the log counts. */
export interface Handling {
  verifier: string;
  reservation?: ReservationEntry;
  /** Its first `SUCCEEDED` or `FAILED`. */
  settlement?: OutcomeEntry;
  /** The first ALLOW by each of its keys, so that a forged one cannot stand in for a real one. */
  allows: Allow[];
}

/** Whether an ALLOW came after its verifier had settled the envelope. No reservation covers it, and no outcome gives it back. */
export const followsSettlement = (
  allow: Pick<Allow, 'index' | 'time'>,
  { settlement }: { settlement?: { index: number; record: { createdAt: string } } },
): boolean =>
  !!settlement &&
  settlement.index < allow.index &&
  Date.parse(settlement.record.createdAt) + CLOCK_SKEW_MS < allow.time;

/** The reservation on which an ALLOW rests, if it has one. */
export const reservationOf = (
  allow: Pick<Allow, 'index' | 'time'>,
  handling: Handling | undefined,
): ReservationEntry | undefined =>
  handling && !followsSettlement(allow, handling) ? handling.reservation : undefined;

const firstOf = <T extends Position>(known: T | undefined, added: T): T =>
  known && known.index < added.index ? known : added;

/** What the Receipts and extension records about one envelope say together. They may be added in any order. */
export class ActionHistory {
  /** The log index of the first reservation, by anyone. */
  firstReservation = Infinity;
  /** The handlings that have a reservation. An honest ledger grants one. */
  readonly reserved: Handling[] = [];
  private readonly handlings = new Map<string, Handling>();
  /** By reviewer, so that a stranger's are never looked at, and then by Receipt and key. */
  private readonly reviews = new Map<string, Map<string, ReviewEntry>>();
  /** The REVIEW Receipts, by digest. */
  private readonly requests = new Map<string, ReviewRequest>();
  private counted?: EnvelopeReviews;

  add(entry: VerifierEntry | ReviewEntry): void {
    if (entry.kind === 'review') {
      this.addReview(entry);
    } else if (entry.kind === 'reservation') {
      const handling = this.open(entry.record.verifier);
      if (!handling.reservation) this.reserved.push(handling);
      handling.reservation = firstOf(handling.reservation, entry);
      this.firstReservation = Math.min(this.firstReservation, entry.index);
    } else if (entry.kind === 'receipt') {
      this.addReceipt(entry);
    } else if (settles(entry.record)) {
      const handling = this.open(entry.record.verifier);
      handling.settlement = firstOf(handling.settlement, entry);
    }
  }

  handlingBy(verifier: string): Handling | undefined {
    return this.handlings.get(verifier);
  }

  /** The reviews that count, given the principal of the envelope's Decision. Most envelopes have none. */
  reviewsBy(principal: Decision['principal'], facts: Keys): EnvelopeReviews | undefined {
    if (this.reviews.size === 0) return undefined;
    return (this.counted ??= new EnvelopeReviews(
      this.ownersReviews(principal),
      this.requests,
      principal,
      facts,
    ));
  }

  /** The reviews that are made in the name of a principal or its organization. */
  ownersReviews(principal: Decision['principal']): ReviewEntry[] {
    return reviewersOf(principal).flatMap((reviewer) => [...(this.reviews.get(reviewer)?.values() ?? [])]);
  }

  /** A key's later answers to a Receipt can never count. The ledger logs any number of those, and limits the others. */
  private addReview(entry: ReviewEntry): void {
    const { reviewer, receiptDigest, proof } = entry.record;
    const own = this.reviews.get(reviewer) ?? new Map<string, ReviewEntry>();
    const name = `${receiptDigest} ${proof.verificationMethod}`;
    if (firstOf(own.get(name), entry) !== entry) return;
    this.reviews.set(reviewer, own.set(name, entry));
    if (this.counted?.isOwner(reviewer)) this.counted = undefined;
  }

  private addReceipt({ record, index, recordedAt }: ReceiptEntry): void {
    const { verifier, verdict, reasonCodes, evaluatedAt, proof } = record;
    if (verdict === 'REVIEW') {
      const digest = digestOf(record);
      this.requests.set(digest, {
        verifier,
        index,
        isSuperseded: reasonCodes.includes('DECISION_SUPERSEDED'),
      });
      if (this.counted?.answers(digest)) this.counted = undefined;
    } else if (verdict === 'ALLOW') {
      const { allows } = this.open(verifier);
      const allow = { index, recordedAt, time: Date.parse(evaluatedAt), key: proof.verificationMethod };
      const place = allows.findIndex(({ key }) => key === allow.key);
      if (place < 0) allows.push(allow);
      else allows[place] = firstOf(allows[place], allow);
    }
  }

  private open(verifier: string): Handling {
    let handling = this.handlings.get(verifier);
    if (!handling) this.handlings.set(verifier, (handling = { verifier, allows: [] }));
    return handling;
  }
}
