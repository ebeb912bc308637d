import { setTimeout as sleep } from 'node:timers/promises';
import { nonceExpiryOf, nonceScopeOf, Refusal, type Authority, type Outcome, type Receipt } from '#hacp';
import type { PerformAction, RunAnswer } from '../call.js';
import { isAimedAt, type ReadCall } from '../examiner.js';
import { outboxItemOf } from '../outbox.js';
import { execute, type Parts } from './execution.js';
import { judge, RELEASED, type Judgement } from './judge.js';
import { reviewStateOf } from './reviews.js';
import { asDone, isHeld, nonceDigestOf, type Found, type StoredAction } from './stored-action.js';

const FIRST_POLL_MS = 10;
const MAX_POLL_MS = 200;
/** A call loses a race only to one that moves the action on, so this many in a row do not happen by chance. */
const MAX_RACES = 20;

/** One call, with what the store said of its envelope. */
interface Attempt extends Found {
  call: ReadCall;
  nonceDigest: string;
  /** The stored action, if this call may take it up: it is under review, or was left before it started. */
  resumed?: StoredAction;
}

/** Answers a call from what is stored about its envelope, and otherwise judges it and stores that. */
export class Runner {
  constructor(private readonly parts: Parts) {}

  async run<Result>(call: ReadCall, perform: PerformAction<Result>): Promise<RunAnswer<Result>> {
    const { audience, retryWaitMs } = this.parts.settings;
    const { claimed } = call;
    const nonceDigest = claimed ? nonceDigestOf(nonceScopeOf(audience, claimed.agent), claimed.nonce) : '';
    const deadline = performance.now() + retryWaitMs;
    for (let races = 0; races < MAX_RACES; races++) {
      const { found, own } = await this.lookUp(call, deadline, nonceDigest);
      const resumed = own?.state === 'review' || own?.state === 'reserving' ? own : undefined;
      const answer =
        this.repeatOf<Result>(own) ?? (await this.attempt({ ...found, call, nonceDigest, resumed }, perform));
      if (answer) return answer;
    }
    throw inProgress();
  }

  async storedAnswer<Result>(call: ReadCall): Promise<RunAnswer<Result> | undefined> {
    const { own } = await this.lookUp(call, performance.now() + this.parts.settings.retryWaitMs);
    return this.repeatOf(own);
  }

  /** `own` is the caller's stored action, unless another call holds it. An idempotent receiver waits for that call. */
  private async lookUp(
    call: ReadCall,
    deadline: number,
    nonceDigest?: string,
  ): Promise<{ found: Found; own?: StoredAction }> {
    const { store, settings } = this.parts;
    for (let pause = FIRST_POLL_MS; ; pause = Math.min(2 * pause, MAX_POLL_MS)) {
      const found = await store.find(call.actionDigest, nonceDigest);
      const own = this.ownActionOf(call, found);
      if (!own || !isHeld(own)) return { found, own };
      if (!settings.idempotent) return { found };
      const left = deadline - performance.now();
      if (left <= 0) throw inProgress();
      await sleep(Math.min(left, pause));
    }
  }

  /** The stored answer to an action that nobody holds. A receiver that is not idempotent repeats only a DENY. */
  private repeatOf<Result>(action?: StoredAction): RunAnswer<Result> | undefined {
    if (action?.receipt === undefined) return undefined;
    const outcome = action.state === 'running' ? 'UNKNOWN' : action.outcome;
    if (outcome && !this.parts.settings.idempotent) return undefined;
    const result = action.result === undefined ? undefined : (JSON.parse(action.result) as Result);
    return { receipt: JSON.parse(action.receipt) as Receipt, outcome, result, repeated: true };
  }

  /** The digest shows that these very bytes were verified before, so the envelope's own word on its agent and target holds. */
  private ownActionOf(
    { claimed, authenticatedAgent, target }: ReadCall,
    { stored }: Found,
  ): StoredAction | undefined {
    const { audience, key } = this.parts.settings;
    const isOurs = stored?.audience === audience && stored.verifier === key.controller;
    return isOurs && claimed?.agent === authenticatedAgent && isAimedAt(claimed, target) ? stored : undefined;
  }

  /** Gives nothing if another call changed the action or spent its nonce first. */
  private async attempt<Result>(
    attempt: Attempt,
    perform: PerformAction<Result>,
  ): Promise<RunAnswer<Result> | undefined> {
    const { examiner, endings, outbox, settings } = this.parts;
    const { call, resumed } = attempt;
    const review = resumed?.review === undefined ? undefined : (JSON.parse(resumed.review) as Receipt);
    // The Receipt's time is taken before its key is checked, so a retirement that the check misses is later than the Receipt.
    const now = new Date();
    const { envelope, authority, fault } = await examiner.examineToSign(call, now, {
      isUnderReview: !!review,
    });
    const sign = (outcome: Outcome) => examiner.sign(outcome, call, envelope, now);
    const judgement: Judgement | 'OPEN' = authority
      ? await judge({
          fault,
          isReplay: resumed
            ? attempt.isNonceSpent && !resumed.ownsNonce
            : attempt.isNonceSpent || !!attempt.stored,
          review: review && {
            reasonCodes: review.reasonCodes,
            state: () =>
              reviewStateOf(review, authority.decision, now, {
                ledger: settings.ledger,
                resolver: examiner.resolver,
              }),
          },
          firstVerdict: () => examiner.firstVerdict(call, authority, fault),
          askPolicy: () => examiner.askPolicy(call, authority),
        })
      : fault;
    if (judgement === 'OPEN') return { receipt: review as Receipt, repeated: true };

    if (resumed?.state === 'reserving' && judgement.verdict !== 'ALLOW') {
      // A reservation must not be held for as long as a person may take, so a REVIEW too ends this envelope.
      const receipt = await sign(judgement.verdict === 'DENY' ? judgement : RELEASED);
      const isEnded = await endings.release(resumed, receipt, { isRepeated: settings.idempotent ?? false });
      return isEnded ? { receipt, repeated: false } : undefined;
    }
    const receipt = await sign(judgement);
    if (!authority || (judgement.verdict === 'DENY' && !judgement.spendsNonce)) {
      await outbox.add(...(envelope ? [envelope, receipt] : [receipt]));
      return { receipt, repeated: false };
    }

    const { action, nonce } = this.claim(attempt, authority, judgement.spendsNonce ?? false);
    if (judgement.verdict === 'ALLOW')
      return execute(
        { allowed: { ...authority, receipt }, from: resumed, action, nonce, sign },
        perform,
        this.parts,
      );

    const item = outboxItemOf(receipt);
    const to =
      judgement.verdict === 'REVIEW'
        ? { ...action, envelope: undefined, review: item.json }
        : asDone(action, settings.keepResultsMs, settings.idempotent ? { receipt: item.json } : {});
    const items = [{ digest: action.digest, json: action.envelope }, item];
    if (!(await this.parts.store.commit({ from: resumed, to, nonce, items }))) return undefined;
    outbox.notify();
    return { receipt, repeated: false };
  }

  /** The action with this call as its holder, and the nonce that the call must spend with it. */
  private claim({ call, resumed, nonceDigest }: Attempt, authority: Authority, spendsNonce: boolean) {
    const { audience, key } = this.parts.settings;
    const expiresAt = nonceExpiryOf(authority).getTime();
    const action = {
      ...({ digest: call.actionDigest, verifier: key.controller, audience, state: 'review' } as const),
      ...{ holder: crypto.randomUUID(), dueAt: expiresAt, envelope: JSON.stringify(authority.envelope) },
      ...{ review: resumed?.review, ownsNonce: spendsNonce || resumed?.ownsNonce },
    };
    return {
      action,
      nonce: spendsNonce && !resumed?.ownsNonce ? { digest: nonceDigest, expiresAt } : undefined,
    };
  }
}

const inProgress = (): Refusal =>
  new Refusal(
    'ACTION_IN_PROGRESS',
    'this envelope is being carried out for an earlier request: send it again later',
  );
