import { Injectable } from '@nestjs/common';
import type { StatusOptions } from '#client';
import { signStatement, type StatusStatement } from '#evidence';
import { chainDigestOf, inForceFrom, isScheduled, judge, type Chain, type Judgement } from '#rules';
import type { Marks } from '../log/facts.js';
import { Log, type Confirmed } from '../log/log.js';

export interface Question extends StatusOptions {
  id: string;
}

interface Finding extends Judgement, Question {
  chain: Chain;
  marks: Marks;
}

/** Works out and signs status statements. */
@Injectable()
export class Statuses {
  constructor(private readonly log: Log) {}

  async judge({ snapshot: { facts }, now }: Confirmed, questions: readonly Question[]): Promise<Finding[]> {
    const chainOf = await facts.chains(questions.map(({ id }) => id));
    const chains = questions.map(({ id, at, nonce }) => ({ id, at, nonce, chain: chainOf(id) }));
    const marks = await facts.marks(chains.map(({ chain }) => chain));
    return chains.map(({ id, at, nonce, chain }) => {
      const { status, cutoff } = judge(
        chain,
        marks.cutoffsAt,
        at === undefined ? { now } : { at: Date.parse(at) },
      );
      return { id, at, nonce, chain, marks, status, cutoff };
    });
  }

  async sign(confirmed: Confirmed, questions: readonly Question[]): Promise<StatusStatement[]> {
    const findings = await this.judge(confirmed, questions);
    await this.log.assertIntact(confirmed.snapshot);
    await this.rememberDue(
      confirmed,
      findings.filter(({ at }) => at === undefined),
    );

    return Promise.all(findings.map((finding) => this.statementOf(finding, confirmed)));
  }

  /** Once a scheduled revocation has been reported in force, no clock on any replica may take it back. */
  private async rememberDue({ reached }: Confirmed, findings: readonly Finding[]): Promise<void> {
    const due = findings.map(({ status, cutoff }) =>
      status === 'REVOKED' && cutoff && isScheduled(cutoff) ? inForceFrom(cutoff) : 0,
    );
    const latest = Math.max(0, ...due);
    if (latest > reached) await this.log.history.reach(latest);
  }

  private statementOf(
    { id, at, nonce, chain, marks, status, cutoff }: Finding,
    confirmed: Confirmed,
  ): Promise<StatusStatement> {
    const scheduled = cutoff && status !== 'REVOKED' && at === undefined ? inForceFrom(cutoff) : Infinity;
    const supersededBy = marks.supersessionsOf(chain).map((supersession) => supersession.id);
    const members = {
      type: 'status',
      objectRef: id,
      status,
      ...this.log.validity(confirmed, scheduled),
      chainDigest: chainDigestOf(chain),
      nonce,
      at,
      revocation: cutoff && {
        cause: cutoff.cause,
        effectiveAt: cutoff.effectiveAt,
        recordedAt: cutoff.recordedAt,
        index: cutoff.index,
      },
      supersededBy: supersededBy.length > 0 ? supersededBy : undefined,
    } as const;
    return signStatement(members, this.log.identity.signer, new Date(confirmed.asOf));
  }
}
