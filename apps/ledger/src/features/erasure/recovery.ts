import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { groupBy } from '#rules';
import { Ledger } from '../../core/index.js';
import { Erasures } from './erasures.js';
import { Planner } from './plan/planner.js';
import { ErasureQueue } from './queue/erasure-queue.js';

const POLL_MS = 2000;

/** Finishes the erasures that a crash or an outage has cut off. */
@Injectable()
export class Recovery {
  constructor(
    private readonly ledger: Ledger,
    private readonly queue: ErasureQueue,
    private readonly planner: Planner,
    private readonly erasures: Erasures,
  ) {}

  /** It needs no lease, since any number of replicas may run a step. While nothing is queued it only reads. */
  async run(signal: AbortSignal): Promise<void> {
    await this.queue.finishAll(signal);
    await this.finishClosed(signal);
    // While the queue or the erasures move, a replica is at work on them already.
    for (let earlier: string | undefined; ;) {
      await sleep(POLL_MS, undefined, { signal });
      const first = await this.queue.first();
      const position = first && `${first} ${(await this.ledger.readSigned()).erasures.last}`;
      if (position !== undefined && position === earlier) await this.queue.finishAll(signal);
      earlier = position;
    }
  }

  /** A backup that was taken during an erasure can have its first entries, and not the queue with the rest. */
  private async finishClosed(signal: AbortSignal): Promise<void> {
    const snapshot = await this.ledger.readSigned();
    for (const [erasure, closed] of groupBy(await snapshot.erasures.unfinished(), (each) => each.erasure)) {
      const [event] = await snapshot.events([erasure]);
      if (event?.entry.kind !== 'erasure') continue;
      const plan = await this.planner.plan({ indexes: closed.map(({ decision }) => decision) }, { signal });
      if (!plan.isEmpty) await this.erasures.carryOut(plan, event.entry.record.reason, event.submitter);
    }
  }
}
