import { Injectable } from '@nestjs/common';
import type { StatusOptions } from '#client';
import { signStatement, type StatusStatement } from '#evidence';
import { chainDigestOf, inForceFrom, isScheduled, judge, type Chain, type Judgement } from '#rules';
import type { Marks } from '../log/facts.js';
import { Log, type Confirmed } from '../log/log.js';

interface Finding extends Judgement {
  id: string;
  chain: Chain;
  marks: Marks;
}

/** Works out and signs status statements. */
@Injectable()
export class Statuses {
  constructor(private readonly log: Log) {}

  async judge(
    { snapshot: { facts }, now }: Confirmed,
    ids: readonly string[],
    at?: string,
  ): Promise<Finding[]> {
    const chainOf = await facts.chains(ids);
    const chains = ids.map((id) => ({ id, chain: chainOf(id) }));
    const marks = await facts.marks(chains.map(({ chain }) => chain));
    const moment = at === undefined ? { now } : { at: Date.parse(at) };
    return chains.map(({ id, chain }) => ({ id, chain, marks, ...judge(chain, marks.cutoffsAt, moment) }));
  }

  async sign(
    confirmed: Confirmed,
    ids: readonly string[],
    options: StatusOptions = {},
  ): Promise<StatusStatement[]> {
    const findings = await this.judge(confirmed, ids, options.at);
    await this.log.assertIntact(confirmed.snapshot);
    if (options.at === undefined) await this.rememberDue(confirmed, findings);

    return Promise.all(findings.map((finding) => this.statementOf(finding, confirmed, options)));
  }

  /** Once a scheduled revocation has been reported in force, no clock on any replica may take it back. */
  private async rememberDue({ reached }: Confirmed, findings: readonly Finding[]): Promise<void> {
    const due = findings.map(({ status, cutoff }) =>
      status === 'REVOKED' && cutoff && isScheduled(cutoff) ? inForceFrom(cutoff) : 0,
    );
    const latest = Math.max(...due);
    if (latest > reached) await this.log.history.reach(latest);
  }

  private statementOf(
    { id, chain, marks, status, cutoff }: Finding,
    confirmed: Confirmed,
    { at, nonce }: StatusOptions,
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
