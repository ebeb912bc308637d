import { nonceExpiryOf, nonceScopeOf, type Outcome } from '#hacp';
import { signAgain } from './actions/endings.js';
import { startActions, type Actions } from './actions/index.js';
import { denial } from './actions/judge.js';
import { performSafely } from './actions/outcome-report.js';
import type { ActionCall, OutcomeReport, PerformAction, RunAnswer, UnsettledAction } from './call.js';
import { followErasures, type ErasedStore, type IsErased } from './erasures.js';
import { Examiner, type ReadCall } from './examiner.js';
import { discoveryOf, type FetchHandler } from './fetch-handler.js';
import { actionStoreOf, settingsOf, type ReceiverOptions, type Settings } from './options.js';
import { Outbox } from './outbox.js';
import type { Periodic } from './periodic.js';
import { protect, type Perform } from './protect.js';
import { watchRotations } from './rotation-watch.js';

/**
 * Verifies envelopes against a ledger, and runs each allowed action at most once.
 *
 * @example
 * const receiver = new Receiver({ ledger, audience, key, store, authenticate });
 * const handler = receiver.protect(({ envelope }) => ({ booking: book(envelope.action) }));
 */
export class Receiver {
  readonly outbox: Outbox;
  private readonly settings: Settings;
  private readonly examiner: Examiner;
  private readonly actions?: Actions;
  private readonly stopWatching: () => Promise<void>;
  private erasures?: Periodic;

  constructor(options: ReceiverOptions) {
    const settings = (this.settings = settingsOf(options));
    this.stopWatching = watchRotations(settings);
    const examiner = (this.examiner = new Examiner(settings));
    const { store, ledger, onError } = settings;
    this.outbox = new Outbox(store, ledger, onError, (outcome) =>
      signAgain(outcome, settings, (at) => examiner.ownKey.checkMaySign(at)),
    ).start();
    const actionStore = actionStoreOf(store);
    this.actions = actionStore && startActions(actionStore, this.outbox, examiner, settings);
  }

  /**
   * Serves `/.well-known/hacp.json`.
   *
   * @example
   * app.get('/.well-known/hacp.json', expressHandler(receiver.discovery));
   */
  readonly discovery: FetchHandler = () => Promise.resolve(discoveryOf(this.settings));

  /**
   * HACP's HTTP binding. `perform` runs only for an ALLOW, and only once that Receipt is safely in the outbox.
   *
   * @example
   * const handler = receiver.protect(async ({ envelope }) => ({ booking: await book(envelope.action) }));
   */
  protect(perform: Perform): FetchHandler {
    requireFunction(perform, 'protect');
    return protect(perform, (call, performOnce) => this.run(call, performOnce), this.settings);
  }

  /**
   * The same for any transport. It throws only if this call has run nothing: `MALFORMED_ENVELOPE`, `ACTION_IN_PROGRESS`, or
   * whatever kept it from a verdict.
   *
   * @example
   * const { receipt, outcome, result } = await receiver.run({ envelope, authenticatedAgent, target }, async (allowed) => ({
   *   outcome: 'SUCCEEDED',
   *   result: await book(allowed.envelope.action),
   * }));
   */
  async run<Result>(call: ActionCall, perform: PerformAction<Result>): Promise<RunAnswer<Result>> {
    requireFunction(perform, 'run');
    const read = await this.examiner.read(call);
    return this.actions ? this.actions.runner.run(read, perform) : this.runOnNoncesAlone(read, perform);
  }

  /**
   * What `run` would repeat for this call, if anything is stored. It never judges the envelope, and so never runs it.
   *
   * @example
   * const answer = await receiver.storedAnswer({ envelope, authenticatedAgent, target });
   */
  async storedAnswer<Result>(call: ActionCall): Promise<RunAnswer<Result> | undefined> {
    return this.actions?.runner.storedAnswer(await this.examiner.read(call));
  }

  /**
   * The verdict on an envelope that has not been sent before, if its totals have room. It asks the policy, and signs,
   * spends and stores nothing.
   *
   * @example
   * const { verdict, reasonCodes } = await receiver.preview({ envelope, authenticatedAgent, target });
   */
  async preview(call: ActionCall): Promise<Outcome> {
    const { authority, fault } = await this.examiner.examine(await this.examiner.read(call), new Date());
    return authority ? this.examiner.firstVerdict(call, authority, fault) : fault;
  }

  /**
   * The actions whose outcome is unknown, oldest first. They keep their share of any total until they are settled.
   *
   * @example
   * for (const { actionDigest, envelope } of await receiver.unsettled()) console.log(actionDigest, envelope.action);
   */
  async unsettled({ limit = 1000 }: { limit?: number } = {}): Promise<UnsettledAction[]> {
    return this.recovery('unsettled').unsettled(limit);
  }

  /**
   * Says what became of such an action, once you have found out.
   *
   * @example
   * await receiver.settle(actionDigest, { outcome: 'FAILED' });
   */
  async settle(
    actionDigest: string,
    report: OutcomeReport & { outcome: 'SUCCEEDED' | 'FAILED' },
  ): Promise<void> {
    await this.recovery('settle').settle(actionDigest, report);
  }

  /**
   * From now on, removes from the store the records and results under each Mandate that the ledger erases. `onErased`
   * is for copies of your own. It is called again, also after a restart, until it has succeeded.
   *
   * @example
   * receiver.followErasures((isErased) => orders.deleteWhere((order) => isErased(order.mandateRef)));
   */
  followErasures(onErased?: (isErased: IsErased) => void | Promise<void>): void {
    const { erased } = this.settings.store as { erased?: ErasedStore };
    if (!erased) throw new TypeError('Receiver: followErasures needs a ReceiverStore');
    if (this.erasures) throw new TypeError('Receiver: followErasures has been called already');
    this.erasures = followErasures(erased, this.settings, onErased);
  }

  /** Stops its background work. Let running actions end first, and close the store afterwards. */
  async close(): Promise<void> {
    await Promise.all([this.actions?.stop(), this.outbox.stop(), this.stopWatching(), this.erasures?.stop()]);
  }

  private recovery(method: string): Actions['recovery'] {
    if (!this.actions) throw new TypeError(`Receiver: ${method} needs a ReceiverStore`);
    return this.actions.recovery;
  }

  /** A store of your own remembers nothing of an action but its nonce. So a total gives REVIEW, and a REVIEW is final. */
  private async runOnNoncesAlone<Result>(
    call: ReadCall,
    perform: PerformAction<Result>,
  ): Promise<RunAnswer<Result>> {
    const { examiner, settings } = this;
    const now = new Date();
    const { envelope, authority, fault } = await examiner.examineToSign(call, now);
    const isReplay =
      authority &&
      !fault &&
      !(await settings.store.consume(
        nonceScopeOf(settings.audience, envelope.agent),
        envelope.nonce,
        nonceExpiryOf(authority),
      ));
    const verdict = !authority
      ? fault
      : isReplay
        ? denial('REPLAY_DETECTED')
        : await examiner.firstVerdict(call, authority, fault);
    const receipt = await examiner.sign(verdict, call, envelope, now);
    await this.outbox.add(...(envelope ? [envelope, receipt] : [receipt]));
    if (!authority || receipt.verdict !== 'ALLOW') return { receipt, repeated: false };
    const { outcome, result } = await performSafely(
      () => perform({ ...authority, receipt }),
      JSON.stringify(envelope),
      settings.onError,
    );
    return { receipt, outcome, result, repeated: false };
  }
}

/** Without this check, each allowed envelope would be spent on a call that cannot be made. */
function requireFunction(perform: unknown, method: string): void {
  if (typeof perform !== 'function')
    throw new TypeError(`Receiver: ${method} needs the function that carries out the action`);
}
