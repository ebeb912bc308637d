import { Injectable } from '@nestjs/common';
import { signStatement, type StatusStatement } from '#evidence';
import { inForceFrom, isScheduled } from '#rules';
import { Log, type Confirmed } from '../log/log.js';
import { Findings, type Finding, type Question } from './findings.js';

/** Signs status statements. */
@Injectable()
export class Statuses {
  readonly findings = new Findings();

  constructor(private readonly log: Log) {}

  async sign(confirmed: Confirmed, questions: readonly Question[]): Promise<StatusStatement[]> {
    const answers = await this.findings.of(confirmed, questions);
    await this.log.assertIntact(confirmed.snapshot);
    await this.rememberDue(confirmed, answers);
    return Promise.all(answers.map(([question, finding]) => this.statementOf(question, finding, confirmed)));
  }

  /** Once a scheduled revocation has been reported in force, no clock on any replica may take it back. */
  private async rememberDue({ reached }: Confirmed, answers: readonly [Question, Finding][]): Promise<void> {
    const due = answers.map(([{ at }, { status, cutoff }]) =>
      at === undefined && status === 'REVOKED' && cutoff && isScheduled(cutoff) ? inForceFrom(cutoff) : 0,
    );
    const latest = Math.max(0, ...due);
    if (latest > reached) await this.log.history.reach(latest);
  }

  private statementOf(
    { id, at, nonce }: Question,
    { status, cutoff, chainDigest, supersededBy }: Finding,
    confirmed: Confirmed,
  ): Promise<StatusStatement> {
    const scheduled = cutoff && status !== 'REVOKED' && at === undefined ? inForceFrom(cutoff) : Infinity;
    const members = {
      type: 'status',
      objectRef: id,
      status,
      ...this.log.validity(confirmed, scheduled),
      chainDigest,
      nonce,
      at,
      revocation: cutoff && {
        cause: cutoff.cause,
        effectiveAt: cutoff.effectiveAt,
        recordedAt: cutoff.recordedAt,
        index: cutoff.index,
      },
      supersededBy,
    } as const;
    return signStatement(members, this.log.identity.signer, new Date(confirmed.asOf));
  }
}
