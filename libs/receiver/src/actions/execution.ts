import { createReservation, type ActionEnvelope, type Mandate, type Outcome, type Receipt } from '#hacp';
import { hasTotals } from '#rules';
import type { Allowed, OutcomeReport, PerformAction, RunAnswer } from '../call.js';
import type { Examiner } from '../examiner.js';
import type { Settings } from '../options.js';
import { outboxItemOf, type Outbox } from '../outbox.js';
import type { Endings } from './endings.js';
import { denial } from './judge.js';
import type { Leases } from './leases.js';
import { keptFormOf, performSafely } from './outcome-report.js';
import { reserve, type NotReserved } from './reserve.js';
import { asDone, type ActionStore, type Change, type StoredAction } from './stored-action.js';

/** An action that every check but the totals allows. Its ALLOW is signed, and is shown to nobody until it is stored. */
export interface Admitted {
  allowed: Allowed;
  /** What the store holds now, if the call takes up an action that was begun before. */
  from?: StoredAction;
  /** The action with this call as its holder. */
  action: StoredAction & { envelope: string };
  nonce: Change['nonce'];
  sign: (outcome: Outcome) => Promise<Receipt>;
}

/** The parts that carry actions out and keep track of them. */
export interface Parts {
  store: ActionStore;
  outbox: Outbox;
  examiner: Examiner;
  endings: Endings;
  leases: Leases;
  settings: Settings;
}

/** Takes an action from its nonce to its outcome. It gives nothing if another call changed the action first. */
export function execute<Result>(
  admitted: Admitted,
  perform: PerformAction<Result>,
  parts: Parts,
): Promise<RunAnswer<Result> | undefined> {
  return new Execution(admitted, perform, parts).run();
}

class Execution<Result> {
  private readonly envelope: ActionEnvelope;

  constructor(
    private readonly admitted: Admitted,
    private readonly perform: PerformAction<Result>,
    private readonly parts: Parts,
  ) {
    this.envelope = admitted.allowed.envelope;
  }

  async run(): Promise<RunAnswer<Result> | undefined> {
    const { allowed, action, from, nonce } = this.admitted;
    const { settings, leases } = this.parts;
    // A child keeps every total of its parent, so the last Mandate shows whether any applies.
    if (!hasTotals(allowed.mandates.at(-1) as Mandate))
      return this.start({ from, nonce, items: [{ digest: action.digest, json: action.envelope }] });

    const { key, audience, ledger } = settings;
    const reservation = await createReservation(
      { verifier: key.controller, audience, actionDigest: action.digest },
      key,
    );
    const reserving: StoredAction = { ...action, state: 'reserving', dueAt: leases.end, mayBeReserved: true };
    // After a crash from here on, the agent may send it again. If it does not, recovery gives the reservation back.
    if (!(await this.commit({ from, to: reserving, nonce }))) return undefined;
    const refusal = await leases.during(reserving, () =>
      reserve(ledger, this.envelope, reservation, from?.mayBeReserved ?? false),
    );
    // The ledger has logged the envelope with the reservation.
    return refusal ? this.turnAway(reserving, refusal) : this.start({ from: reserving }, true);
  }

  /** Stores the ALLOW, and runs the action. */
  private async start(
    { items = [], ...conditions }: Omit<Change, 'to'>,
    isReserved = false,
  ): Promise<RunAnswer<Result> | undefined> {
    const { allowed, action } = this.admitted;
    const { settings, leases, outbox } = this.parts;
    const { idempotent, keepResultsMs, maxResultBytes, onError } = settings;
    const receipt = outboxItemOf(allowed.receipt);
    const reportsOutcome = isReserved || settings.reportOutcomes === 'always';
    // An outcome that nobody will be told is not stored, which saves a flush.
    const to: StoredAction =
      reportsOutcome || idempotent
        ? {
            ...action,
            state: 'running',
            dueAt: leases.end,
            review: undefined,
            receipt: receipt.json,
            reportsOutcome,
            mayBeReserved: isReserved,
          }
        : asDone(action, keepResultsMs);
    // After a crash from here on, nobody can tell whether it ran. It is never run again, and nothing is given back.
    if (!(await this.commit({ ...conditions, to, items: [...items, receipt] }))) return undefined;
    outbox.notify();

    return leases.during(to, async () => {
      const { outcome, amount, result } = await performSafely(
        () => this.perform(allowed),
        action.envelope,
        onError,
      );
      const kept = idempotent ? keptFormOf(result, maxResultBytes, onError) : undefined;
      if (to.state === 'running') await leases.persist(to, () => this.finish(to, { outcome, amount }, kept));
      return { receipt: allowed.receipt, outcome, result, repeated: false };
    });
  }

  private async finish(running: StoredAction, report: OutcomeReport, result?: string): Promise<void> {
    const { endings, store, settings } = this.parts;
    if (await endings.finish(running, report, result)) return;
    // This process was too slow to keep its lease, or an earlier try was stored after all.
    const { stored } = await store.find(running.digest);
    if (stored?.state === 'unknown' && (await endings.finish(stored, report, result))) return;
    if (stored?.outcome !== report.outcome)
      settings.onError(
        new Error(
          `the action ${running.digest} ended as ${report.outcome}, but someone had settled it already`,
        ),
      );
  }

  private async turnAway(
    reserving: StoredAction,
    { error, denial: code, mayBeReserved }: NotReserved,
  ): Promise<RunAnswer<Result> | undefined> {
    const { sign, allowed } = this.admitted;
    const { examiner, endings, outbox, settings } = this.parts;
    if (code === undefined) {
      // The cause may be that the envelope's key has ended, which the next try should then see.
      examiner.resolver.forgetKey(allowed.envelope.proof.verificationMethod);
      if (await this.commit({ from: reserving, to: this.letGo({ ...reserving, mayBeReserved }) }))
        throw error;
      return undefined;
    }
    // These two mean that the receiver and the ledger disagree, which its operator should hear.
    if (code === 'ACTION_DENIED' || code === 'REPLAY_DETECTED') settings.onError(error);
    const receipt = await sign(denial(code));
    if (reserving.review === undefined || mayBeReserved) {
      const isEnded = await endings.release({ ...reserving, mayBeReserved }, receipt, {
        isRepeated: settings.idempotent ?? false,
      });
      return isEnded ? { receipt, repeated: false } : undefined;
    }
    const to = this.letGo({ ...reserving, mayBeReserved });
    if (!(await this.commit({ from: reserving, to, items: [outboxItemOf(receipt)] }))) return undefined;
    outbox.notify();
    return { receipt, repeated: false };
  }

  /** The action with no holder, so that its agent can send it again. An approval still stands if nothing is reserved. */
  private letGo(action: StoredAction): StoredAction {
    const holder = crypto.randomUUID();
    return action.review !== undefined && !action.mayBeReserved
      ? { ...action, holder, state: 'review', dueAt: this.admitted.action.dueAt, envelope: undefined }
      : { ...action, holder, dueAt: Date.now() };
  }

  /** A write that throws may have been made. Only this call knows that the action has not started, so it sees to that case. */
  private async commit(change: Change): Promise<boolean> {
    const { store, leases } = this.parts;
    try {
      return await store.commit(change);
    } catch (error) {
      await leases.persist(this.admitted.action, () => this.markNotStarted());
      throw error;
    }
  }

  private async markNotStarted(): Promise<void> {
    const { store } = this.parts;
    const { digest, holder } = this.admitted.action;
    const { stored } = await store.find(digest);
    if (stored?.holder !== holder) return;
    if (stored.state === 'reserving') await store.commit({ from: stored, to: this.letGo(stored) });
    else if (stored.state === 'running' || stored.state === 'unknown')
      await this.finish(stored, { outcome: 'FAILED' });
  }
}
