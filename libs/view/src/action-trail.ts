import { ActionEnding } from '#evidence';
import {
  digestOf,
  formatAmount,
  type ActionEnvelope,
  type OutcomeResult,
  type Receipt,
  type Review,
} from '#hacp';
import { amountOf, type Entry } from '#rules';

/** What became of an action, as far as it bears on one Receipt. */
export interface Trail {
  reservation?: { verifier: string; index: number };
  review?: Pick<Review, 'answer' | 'reviewer'>;
  outcome?: OutcomeResult;
  /** What it cost, if that was less than its envelope states. */
  finalAmount?: { currency: string; value: string };
}

type EntryOf<Kind> = Entry & { kind: Kind };

/** Collects one action's reservation and outcomes. Give it each receiver's outcomes in log order. */
export class ActionTrail {
  private reservation?: EntryOf<'reservation'>;
  private readonly endings = new Map<string, ActionEnding>();

  constructor(private readonly envelope?: ActionEnvelope) {}

  see(entry: Entry): void {
    if (entry.kind === 'reservation') this.reservation ??= entry;
    if (entry.kind === 'outcome') this.endingAt(entry.record.verifier).see(entry);
  }

  /** For the envelope itself: its reservation, and what the receiver that holds it has reported. */
  ofEnvelope(): Trail {
    return this.reservation ? this.toldBy(this.reservation.record.verifier) : {};
  }

  /** `counting` are the envelope's reviews that count. Only an ALLOW has a reservation and an outcome. */
  ofReceipt(entry: EntryOf<'receipt'>, counting: readonly Review[]): Trail {
    const { verdict, verifier } = entry.record;
    const found = reviewOf(entry.record, counting);
    const review = found && { answer: found.answer, reviewer: found.reviewer };
    if (verdict !== 'ALLOW') return { review };
    this.endingAt(verifier).see(entry);
    return { review, ...this.toldBy(verifier) };
  }

  private toldBy(verifier: string): Trail {
    const { reservation, envelope } = this;
    const ending = this.endingAt(verifier);
    if (reservation) ending.see(reservation);
    const { result: outcome, cost } = ending.of(envelope);
    const asked = envelope && amountOf(envelope);
    const isLower = outcome === 'SUCCEEDED' && asked && cost !== undefined && cost < asked.value;
    return {
      reservation: reservation && { verifier: reservation.record.verifier, index: reservation.index },
      outcome,
      finalAmount: isLower ? { currency: asked.currency, value: formatAmount(cost) } : undefined,
    };
  }

  private endingAt(verifier: string): ActionEnding {
    const ending = this.endings.get(verifier) ?? new ActionEnding();
    this.endings.set(verifier, ending);
    return ending;
  }
}

/** A refusal ends the envelope everywhere. An approval answers one REVIEW, and bears on the ALLOW that follows. */
function reviewOf(receipt: Receipt, counting: readonly Review[]): Review | undefined {
  const refusal = counting.find(({ answer }) => answer === 'REFUSED');
  if (refusal || counting.length === 0 || receipt.verdict === 'DENY') return refusal;
  const digest = digestOf(receipt);
  return counting.find(({ receiptDigest }) => receipt.verdict === 'ALLOW' || receiptDigest === digest);
}
