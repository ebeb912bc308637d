import { createOutcome, type ActionOutcome, type Receipt } from '#hacp';
import type { OutcomeReport } from '../call.js';
import type { Settings } from '../options.js';
import { outboxItemOf, type Outbox } from '../outbox.js';
import { asDone, type ActionStore, type Change, type StoredAction } from './stored-action.js';

/** How long an answer waits for the ledger to give a share back. After that it is left to the outbox. */
const REFUND_WAIT_MS = 1000;

/** Stores how an action ended, together with the outcome for the ledger. Each method is false if the action has changed meanwhile. */
export class Endings {
  constructor(
    private readonly store: ActionStore,
    private readonly outbox: Outbox,
    private readonly settings: Settings,
  ) {}

  /** Ends an action that was allowed. `result` is JSON text. */
  async finish(from: StoredAction, { outcome, amount }: OutcomeReport, result?: string): Promise<boolean> {
    const to: StoredAction =
      outcome === 'UNKNOWN'
        ? { ...from, state: 'unknown', dueAt: Date.now(), outcome, result }
        : asDone(from, this.settings.keepResultsMs, { receipt: from.receipt, outcome, result });
    const isNews = from.reportsOutcome && from.outcome !== outcome;
    return this.commit({ from, to }, isNews ? { outcome, amount } : undefined);
  }

  /**
   * Ends with a DENY an action that never started, and gives back whatever may be reserved for it. The change fences its
   * holder, who can then no longer start it. With `isRepeated`, a retry gets this DENY.
   */
  release(from: StoredAction, denial: Receipt, { isRepeated }: { isRepeated: boolean }): Promise<boolean> {
    const receipt = outboxItemOf(denial);
    const to = asDone(from, this.settings.keepResultsMs, isRepeated ? { receipt: receipt.json } : {});
    const items = [{ digest: from.digest, json: from.envelope ?? '' }, receipt];
    return this.commit({ from, to, items }, from.mayBeReserved ? { outcome: 'FAILED' } : undefined);
  }

  private async commit(
    { items = [], ...change }: Change & { from: StoredAction },
    report?: OutcomeReport,
  ): Promise<boolean> {
    const { mayBeReserved } = change.from;
    const outcome = report && (await signOutcome(change.to.digest, report, this.settings));
    if (!(await this.store.commit({ ...change, items: outcome ? [...items, outboxItemOf(outcome)] : items })))
      return false;
    if (outcome || items.length > 0) this.outbox.notify();
    if (outcome && mayBeReserved && (outcome.result === 'FAILED' || outcome.amount))
      await this.sendNow(outcome);
    return true;
  }

  /** An agent that hears of a failure may try again at once, and should find its share free. */
  private async sendNow(outcome: ActionOutcome): Promise<void> {
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, REFUND_WAIT_MS);
      // The outbox has it too, and reports any failure.
      this.settings.ledger
        .record(outcome)
        .then(resolve, resolve)
        .finally(() => clearTimeout(timer));
    });
  }
}

const signOutcome = (
  actionDigest: string,
  { outcome, amount }: OutcomeReport,
  { key }: Settings,
): Promise<ActionOutcome> =>
  createOutcome(
    {
      verifier: key.controller,
      actionDigest,
      result: outcome,
      amount: amount && { currency: amount.currency, value: amount.value },
    },
    key,
  );

/** The same outcome under the receiver's present key, if another key of this receiver signed it. */
export async function signAgain(
  { verifier, actionDigest, result, amount, proof }: ActionOutcome,
  settings: Settings,
  checkMaySign: (at: Date) => Promise<void>,
): Promise<ActionOutcome | undefined> {
  const { key } = settings;
  if (verifier !== key.controller) return undefined;
  // Otherwise a process with a retired key would take over what one with the new key could send.
  await checkMaySign(new Date());
  const isSameKey = proof.verificationMethod === key.verificationMethod;
  return isSameKey ? undefined : signOutcome(actionDigest, { outcome: result, amount }, settings);
}
