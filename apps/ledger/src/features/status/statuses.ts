import { Injectable } from '@nestjs/common';
import type { StatusStatement } from '#evidence';
import { isScheduled } from '#hacp';
import { inForceFrom, LIMITS, type Cutoff } from '#rules';
import { Ledger, type ConfirmedView, type StatusClaim } from '../../core/index.js';
import { ChainStatuses, type ChainStatus, type Question } from './chain-statuses.js';

/** A question, and what its statement says beyond the usual or leaves out. Both are for party-limited readers. */
export interface StatusQuestion extends Question {
  /** Give the times of the cutoffs, since their bodies may be withheld. */
  withCutoffs?: boolean;
  /** Name no superseding Decision, since the reader may not see the one that it supersedes. */
  withoutSuperseders?: boolean;
}

/** Judges chains, and signs status statements. */
@Injectable()
export class Statuses {
  private readonly chains = new ChainStatuses();

  constructor(private readonly ledger: Ledger) {}

  /** Each question with its answer. Whatever tells anyone a status goes through here, so that none is taken back. */
  async judge<Q extends Question>(view: ConfirmedView, questions: readonly Q[]): Promise<[Q, ChainStatus][]> {
    const answers = await this.chains.of(view, questions);
    let latest = 0;
    for (const [, { status, cutoff }] of answers) {
      const due = status === 'REVOKED' && cutoff && isScheduled(cutoff) ? inForceFrom(cutoff) : 0;
      // A question about the future may be answered with a revocation that is not due yet.
      if (due <= view.now) latest = Math.max(latest, due);
    }
    await view.raiseHighWaterMark(latest);
    return answers;
  }

  async sign(view: ConfirmedView, questions: readonly StatusQuestion[]): Promise<StatusStatement[]> {
    const answers = await this.judge(view, questions);
    return this.ledger.sign(view).statuses(answers.map(([question, answer]) => claimOf(question, answer)));
  }
}

function claimOf(
  { id, at, nonce, withCutoffs, withoutSuperseders }: StatusQuestion,
  { status, cutoff, cutoffs, chainDigest, supersededBy }: ChainStatus,
): StatusClaim {
  return {
    objectRef: id,
    status,
    notAfter: cutoff && status !== 'REVOKED' && at === undefined ? inForceFrom(cutoff) : undefined,
    chainDigest,
    nonce,
    at,
    revocation: cutoff && outlineOf(cutoff),
    cutoffs:
      cutoff && withCutoffs
        ? cutoffs.map((each) => ({ ...outlineOf(each), createdAt: short(each.createdAt) }))
        : undefined,
    supersededBy: withoutSuperseders ? undefined : supersededBy,
  };
}

const outlineOf = ({ cause, effectiveAt, recordedAt, index }: Cutoff) => ({
  cause,
  effectiveAt: short(effectiveAt),
  recordedAt,
  index,
});

/** A logged time may have any number of decimals, of which only three count. */
const short = (time: string): string =>
  time.length > LIMITS.timeCharacters ? time.replace(/(\.\d{3})\d+/, '$1') : time;
