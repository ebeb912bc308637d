import type { Decision } from '#hacp';
import type { Entry } from '../entry.js';
import { Groups } from '../group.js';
import { countingReviews, reviewersOf, type SignedReview } from '../review.js';

export interface Keys {
  key(id: string): SignedReview['key'] | undefined;
}

export type ReviewEntry = Entry & { kind: 'review' };

/** As much of a REVIEW Receipt as is needed once a person has answered it. */
export interface ReviewRequest {
  verifier: string;
  index: number;
  /** Whether the person was told that the Decision is superseded. */
  isSuperseded: boolean;
}

/** A review that counts, with the REVIEW Receipt that it answers if that is at hand. */
export interface CountedReview extends SignedReview {
  entry: ReviewEntry;
  request?: ReviewRequest;
}

/** A receiver asks once about an envelope. Without a limit, the work would be its ALLOWs times its approvals. */
const MAX_APPROVALS = 16;

/** The reviews of one envelope that count, arranged for judging its ALLOWs. */
export class EnvelopeReviews {
  /** In log order. */
  readonly counting: CountedReview[];
  /** The first refusal, which ends the envelope. */
  readonly refusal?: CountedReview;
  /** The first approval of a Receipt that is not among the envelope's REVIEWs. */
  readonly unmatched?: CountedReview;
  private readonly approvals = new Groups<string, CountedReview>();
  private readonly refused = new Set<string>();
  private readonly byReceipt = new Map<string, CountedReview>();

  constructor(
    reviews: readonly ReviewEntry[],
    requests: ReadonlyMap<string, ReviewRequest>,
    private readonly principal: Decision['principal'],
    facts: Keys,
  ) {
    const signed = reviews
      .toSorted((a, b) => a.index - b.index)
      .map((entry) => ({
        entry,
        review: entry.record,
        key: facts.key(entry.record.proof.verificationMethod) ?? {},
        request: requests.get(entry.record.receiptDigest),
      }));
    this.counting = countingReviews(signed, principal);
    for (const each of this.counting) {
      const { review, request } = each;
      this.byReceipt.set(review.receiptDigest, each);
      if (review.answer === 'REFUSED') {
        this.refusal ??= each;
        if (request) this.refused.add(request.verifier);
      } else if (!request) this.unmatched ??= each;
      else if (this.approvalsFor(request.verifier).length < MAX_APPROVALS)
        this.approvals.add(request.verifier, each);
    }
  }

  /** The approvals of a verifier's own REVIEWs. One that another receiver asked for approves nothing here. */
  approvalsFor(verifier: string): CountedReview[] {
    return this.approvals.of(verifier);
  }

  /** Whether a REVIEW of this verifier's was refused. */
  hasRefused(verifier: string): boolean {
    return this.refused.has(verifier);
  }

  /** Whether a review that counts answers the Receipt with this digest. */
  answers(receiptDigest: string): boolean {
    return this.byReceipt.has(receiptDigest);
  }

  /** Whether a party is the principal, or the organization. */
  isOwner(party: string): boolean {
    return reviewersOf(this.principal).includes(party);
  }
}
