import type { ActionOutcome, Amount, OutcomeResult, ActionEnvelope } from '#hacp';
import { followsSettlement } from '#audit';
import { amountOf, isFinalAmountValid, moneyOf, settles, type Entry } from '#rules';

/** What a receiver has said about how an action ended, and what the action then cost. */
export interface Ending {
  result?: OutcomeResult;
  /** In the envelope's currency. Absent if the envelope states no amount that can be read. */
  cost?: Amount;
}

type KeptOutcome = { index: number; record: Pick<ActionOutcome, 'result' | 'amount' | 'createdAt'> };

/** Follows one action's reservation, outcomes and ALLOWs, to say which outcome counts. Give it the outcomes in log order. */
export class ActionEnding {
  /** Who holds its reservation. */
  reserver?: string;
  /** For each receiver that allowed it, the greatest log index and claimed time among its ALLOWs. */
  private readonly allowers = new Map<string, { index: number; time: number }>();
  private readonly outcomes = new Map<string, KeptOutcome>();

  see({ kind, record, index }: Entry): void {
    if (kind === 'reservation') this.reserver ??= record.verifier;
    if (kind === 'receipt' && record.verdict === 'ALLOW') {
      const last = this.allowers.get(record.verifier) ?? { index, time: -Infinity };
      const time = Math.max(last.time, Date.parse(record.evaluatedAt));
      this.allowers.set(record.verifier, { index: Math.max(last.index, index), time });
    }
    if (kind !== 'outcome') return;
    const { verifier, result, createdAt } = record;
    const earlier = this.outcomes.get(verifier);
    // A record may be large, so only these members are kept.
    const amount = record.amount && { currency: record.amount.currency, value: record.amount.value };
    if (!earlier || !settles(earlier.record))
      this.outcomes.set(verifier, { index, record: { result, amount, createdAt } });
  }

  /** An outcome says nothing of a run that its receiver allowed afterwards. */
  private outcomeBy(verifier: string): KeptOutcome['record'] | undefined {
    const [settlement, allow] = [this.outcomes.get(verifier), this.allowers.get(verifier)];
    return allow && followsSettlement(allow, { settlement }) ? undefined : settlement?.record;
  }

  /**
   * The reserver's word counts, unless only others allowed the action: it cannot say that their run had no effect. With
   * no reservation anyone can sign an ALLOW and then FAILED, so the costliest ending among those who allowed it counts.
   */
  of(envelope?: ActionEnvelope): Ending {
    const { reserver, allowers } = this;
    const asked = envelope && amountOf(envelope)?.value;
    const endingAt = (verifier: string): Ending => {
      const outcome = this.outcomeBy(verifier);
      if (!envelope || asked === undefined || !outcome) return { result: outcome?.result, cost: asked };
      const { result, amount } = outcome;
      const final =
        result === 'SUCCEEDED' && isFinalAmountValid(envelope, outcome) ? moneyOf(amount)?.value : undefined;
      return { result, cost: result === 'FAILED' ? 0n : (final ?? asked) };
    };
    if (reserver !== undefined)
      return allowers.size === 0 || allowers.has(reserver) ? endingAt(reserver) : { cost: asked };
    const [first = { cost: asked }, ...others] = [...allowers.keys()].sort().map(endingAt);
    return others.reduce((worst, each) => (isCostlier(each, worst) ? each : worst), first);
  }
}

/** Between equal costs, an action that ran says more than one that may have, and that more than one that did not. */
const WEIGHTS = ['FAILED', undefined, 'UNKNOWN', 'SUCCEEDED'];

const isCostlier = (a: Ending, b: Ending): boolean =>
  a.cost === b.cost ? WEIGHTS.indexOf(a.result) > WEIGHTS.indexOf(b.result) : (a.cost ?? 0n) > (b.cost ?? 0n);
