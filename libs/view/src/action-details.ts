import { digestOf, type ActionEnvelope, type Decision, type Review } from '#hacp';
import { countingReviews, idOf, isExtension, type Entry, type SignedReview } from '#rules';
import { ActionTrail } from './action-trail.js';
import type { KeyRing } from './key-ring.js';
import type { ActionEvent } from './timeline-event.js';

export type Details = Pick<ActionEvent, 'id' | 'recordedAt' | 'reasonCodes' | 'trail'> & {
  lastEnvelope: number;
};

/** The lines of one action, while they are being read. */
interface OpenAction {
  digest?: string;
  envelope?: { record: ActionEnvelope; index: number };
  trail: ActionTrail;
  reviews: SignedReview[];
  counting?: Review[];
}

/**
 * What the timeline shows of each selected Receipt and envelope beyond its row in the sheet. A bundle gives an action's
 * envelope first, then its extension records, and then its Receipts.
 */
export class ActionDetails {
  private readonly details = new Map<number, Details>();
  private lastEnvelope = -1;
  private open: OpenAction = { trail: new ActionTrail(), reviews: [] };

  constructor(
    private readonly keys: KeyRing,
    private readonly decisionAbove: (mandateRef: string) => Decision | undefined,
  ) {}

  at(index: number): Details | undefined {
    return this.details.get(index);
  }

  entry(entry: Entry, selected: boolean): void {
    const { index, recordedAt } = entry;
    if (entry.kind === 'action-envelope') {
      this.lastEnvelope = index;
      const { record } = entry;
      this.open = { digest: digestOf(record), envelope: entry, trail: new ActionTrail(record), reviews: [] };
    } else if (entry.kind === 'receipt' || isExtension(entry)) {
      const digest = entry.record.actionDigest;
      if (digest !== this.open.digest) this.open = { digest, trail: new ActionTrail(), reviews: [] };
    }
    if (isExtension(entry)) return this.extend(entry);
    if (!selected) return;
    const own = { id: idOf(entry), recordedAt, lastEnvelope: this.lastEnvelope };
    this.details.set(
      index,
      entry.kind === 'receipt'
        ? {
            ...own,
            reasonCodes: entry.record.reasonCodes,
            trail: this.open.trail.ofReceipt(entry, this.counting()),
          }
        : { ...own, reasonCodes: [] },
    );
  }

  private extend(entry: Entry): void {
    const { envelope, trail, reviews } = this.open;
    trail.see(entry);
    const key = entry.kind === 'review' && this.keys.get(entry.record.proof.verificationMethod);
    if (key) reviews.push({ review: entry.record, key });
    const ofEnvelope = envelope && this.details.get(envelope.index);
    if (ofEnvelope) ofEnvelope.trail = trail.ofEnvelope();
  }

  private counting(): Review[] {
    const { envelope, reviews } = this.open;
    const decision =
      envelope && reviews.length > 0 ? this.decisionAbove(envelope.record.mandateRef) : undefined;
    return (this.open.counting ??= decision
      ? countingReviews(reviews, decision.principal).map(({ review }) => review)
      : []);
  }
}
