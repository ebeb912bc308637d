import type { ActionOutcome, Amount, OutcomeResult, ActionEnvelope } from '#hacp';
import { amountOf, isFinalAmountValid, moneyOf, settles, type Entry } from '#rules';

/** What a receiver has said about how an action ended, and what the action then cost. */
export interface Ending {
  result?: OutcomeResult;
  /** In the envelope's currency. Absent if the envelope states no amount that can be read. */
  cost?: Amount;
}

/** Follows one action's reservation, outcomes and ALLOWs, to say which outcome counts. Give it the outcomes in log order. */
export class ActionEnding {
  /** Who holds its reservation. */
  reserver?: string;
  private readonly allowers = new Set<string>();
  private readonly outcomes = new Map<string, Pick<ActionOutcome, 'result' | 'amount'>>();

  see({ kind, record }: Entry): void {
    if (kind === 'reservation') this.reserver ??= record.verifier;
    if (kind === 'receipt' && record.verdict === 'ALLOW') this.allowers.add(record.verifier);
    if (kind !== 'outcome') return;
    const { verifier, result, amount } = record;
    const earlier = this.outcomes.get(verifier);
    if (!earlier || !settles(earlier))
      this.outcomes.set(verifier, {
        result,
        amount: amount && { currency: amount.currency, value: amount.value },
      });
  }

  /**
   * The reserver's word counts, unless only others allowed the action: it cannot say that their run had no effect. With
   * no reservation anyone can sign an ALLOW and then FAILED, so the costliest ending among those who allowed it counts.
   */
  of(envelope?: ActionEnvelope): Ending {
    const { reserver, allowers } = this;
    const asked = envelope && amountOf(envelope)?.value;
    const endingAt = (verifier: string): Ending => {
      const outcome = this.outcomes.get(verifier);
      if (!envelope || asked === undefined || !outcome) return { result: outcome?.result, cost: asked };
      const { result, amount } = outcome;
      const final =
        result === 'SUCCEEDED' && isFinalAmountValid(envelope, outcome) ? moneyOf(amount)?.value : undefined;
      return { result, cost: result === 'FAILED' ? 0n : (final ?? asked) };
    };
    if (reserver !== undefined)
      return allowers.size === 0 || allowers.has(reserver) ? endingAt(reserver) : { cost: asked };
    const [first = { cost: asked }, ...others] = [...allowers].sort().map(endingAt);
    return others.reduce((worst, each) => (isCostlier(each, worst) ? each : worst), first);
  }
}

/** Between equal costs, an action that ran says more than one that may have, and that more than one that did not. */
const WEIGHTS = ['FAILED', undefined, 'UNKNOWN', 'SUCCEEDED'];

const isCostlier = (a: Ending, b: Ending): boolean =>
  a.cost === b.cost ? WEIGHTS.indexOf(a.result) > WEIGHTS.indexOf(b.result) : (a.cost ?? 0n) > (b.cost ?? 0n);
