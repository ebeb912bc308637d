import { setImmediate as nextTurn } from 'node:timers/promises';
import { Digest, quote, Refusal, type ActionEnvelope, type Receipt } from '#hacp';
import type { OutcomeReport, UnsettledAction } from '../call.js';
import type { Examiner } from '../examiner.js';
import type { Settings } from '../options.js';
import { Periodic } from '../periodic.js';
import type { Endings } from './endings.js';
import { RELEASED } from './judge.js';
import { amountFault } from './outcome-report.js';
import { isHeld, type ActionState, type ActionStore, type StoredAction } from './stored-action.js';

const PAGE = 100;
/** An action that never started is left for its agent to send again for this many leases. */
const GRACE_LEASES = 3;

/** Ends the actions that no live process holds, whichever process began them. */
export class Recovery {
  private readonly sweeps: Periodic[];
  private isStopped = false;

  constructor(
    private readonly store: ActionStore,
    private readonly endings: Endings,
    private readonly examiner: Examiner,
    private readonly settings: Settings,
  ) {
    const { leaseMs, onError } = settings;
    // Each runs by itself, since only one of them needs the ledger.
    this.sweeps = [
      () => this.sweep('running', 0, (action) => endings.finish(action, { outcome: 'UNKNOWN' })),
      () => this.sweep('reserving', GRACE_LEASES * leaseMs, (action) => this.release(action)),
      () => this.purge(),
    ].map((work) => new Periodic(work, leaseMs / 4, onError));
  }

  async unsettled(limit: number): Promise<UnsettledAction[]> {
    if (!Number.isSafeInteger(limit) || limit < 1)
      throw new RangeError('Receiver: limit must be a whole number, and at least 1');
    const verifier = this.settings.key.controller;
    // In this order, an action that a sweep moves meanwhile is seen twice, and not missed.
    const interrupted = await this.store.due(verifier, 'running', Date.now(), limit);
    const unknown = await this.store.due(verifier, 'unknown', Number.MAX_SAFE_INTEGER, limit);
    const byDigest = new Map([...unknown, ...interrupted].map((action) => [action.digest, action]));
    return [...byDigest.values()].slice(0, limit).map(({ digest, envelope = '', receipt = '' }) => ({
      actionDigest: digest,
      envelope: JSON.parse(envelope) as ActionEnvelope,
      receipt: JSON.parse(receipt) as Receipt,
    }));
  }

  async settle(actionDigest: string, report: OutcomeReport): Promise<void> {
    if (report.outcome !== 'SUCCEEDED' && report.outcome !== 'FAILED')
      throw new Refusal('BAD_REQUEST', 'an action is settled as SUCCEEDED or FAILED');
    for (let isSettled = false; !isSettled;) {
      const action = await this.findUnsettled(actionDigest);
      const fault = amountFault(report, action.envelope ?? '');
      if (fault) throw new Refusal('BAD_REQUEST', fault);
      isSettled = await this.endings.finish(action, report);
    }
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await Promise.all(this.sweeps.map((sweep) => sweep.stop()));
  }

  private async findUnsettled(actionDigest: string): Promise<StoredAction> {
    // Checked first, since text that Postgres refuses would fail the other reads in its group.
    const { stored } = Digest.safeParse(actionDigest).success ? await this.store.find(actionDigest) : {};
    const name = quote(String(actionDigest));
    if (stored?.verifier === this.settings.key.controller) {
      if (isHeld(stored)) throw new Refusal('ACTION_IN_PROGRESS', `the action ${name} is still running`);
      if (stored.state === 'unknown' || stored.state === 'running') return stored;
      if (stored.outcome)
        throw new Refusal('ALREADY_SETTLED', `the action ${name} is settled, as ${stored.outcome}`);
    }
    throw new Refusal('NOT_FOUND', `no action of unknown outcome has the digest ${name}`);
  }

  private async sweep(
    state: ActionState,
    graceMs: number,
    end: (action: StoredAction) => Promise<unknown>,
  ): Promise<void> {
    for (let more = true; more && !this.isStopped;) {
      const page = await this.store.due(this.settings.key.controller, state, Date.now() - graceMs, PAGE);
      await Promise.all(page.map(end));
      more = page.length === PAGE;
    }
  }

  private async release(action: StoredAction): Promise<void> {
    const now = new Date();
    await this.examiner.ownKey.checkMaySign(now);
    const envelope = JSON.parse(action.envelope ?? '') as ActionEnvelope;
    const denial = await this.examiner.sign(RELEASED, { actionDigest: action.digest }, envelope, now);
    await this.endings.release(action, denial, { isRepeated: true });
  }

  private async purge(): Promise<void> {
    // Pausing lets actions through, since SQLite's calls would otherwise follow each other in one turn of the event loop.
    while (!this.isStopped && (await this.store.purge(Date.now()))) await nextTurn();
  }
}
