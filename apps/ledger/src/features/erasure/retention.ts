import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import type { ErasureReport, KeptReason } from '#api';
import { counted } from '#plural';
import { LOGGER } from '#service';
import { readBookmark, type State } from '#storage';
import { CONFIG, type Config } from '../../config/config.js';
import { STATE } from '../../config/state.js';
import { Ledger } from '../../core/index.js';
import { Erasures } from './erasures.js';
import { Planner } from './plan/planner.js';

const NAME = 'retention';
const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const ENTRIES_PER_STEP = 2000;
/** A pass and its overwriting take longer as the log grows, so the pause after them is this many times as long. */
const PAUSE_FACTOR = 100;

/** The last whole pass over what is older than the retention period. */
export interface RetentionPass {
  days: number;
  endedAt: number;
  dueAt: number;
  /** What is older and has stayed, by reason: Decisions, sessions or records. */
  overdue: ErasureReport['keptCounts'];
}

/** Does what `erase --before` does, with the time `LEDGER_RETENTION_DAYS` ago, on one replica at a time. */
@Injectable()
export class Retention {
  readonly days?: number;

  constructor(
    private readonly ledger: Ledger,
    private readonly planner: Planner,
    private readonly erasures: Erasures,
    @Inject(STATE) private readonly state: State,
    @Inject(CONFIG) config: Config,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.days = config.retentionDays;
  }

  run(days: number, signal: AbortSignal): Promise<void> {
    const follow = (last: RetentionPass | null, until: AbortSignal) => this.follow(days, last, until);
    return this.ledger.subscribe({ name: NAME, start: null, follow }, signal);
  }

  lastPass(): Promise<RetentionPass | undefined> {
    return readBookmark(this.state, NAME);
  }

  private async *follow(
    days: number,
    last: RetentionPass | null,
    signal: AbortSignal,
  ): AsyncGenerator<RetentionPass> {
    for (let dueAt = last?.days === days ? last.dueAt : 0; ;) {
      await sleep(Math.min(DAY, Math.max(0, dueAt - this.ledger.now())), undefined, { signal }).catch(
        () => undefined,
      );
      if (signal.aborted) return;
      const pass = await this.pass(days, signal).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
      if (!pass) return;
      yield pass;
      dueAt = pass.dueAt;
    }
  }

  private async pass(days: number, signal: AbortSignal): Promise<RetentionPass> {
    const startedAt = this.ledger.now();
    const before = new Date(startedAt - days * DAY).toISOString();
    const reason = `Retention period of ${counted(days, 'day')}`;
    const overdue: RetentionPass['overdue'] = {};
    let erased = 0;
    const logged: number[] = [];
    for (let cursor: number | undefined = -1; cursor !== undefined;) {
      const plan = await this.planner.plan({ before }, { cursor, maxEntries: ENTRIES_PER_STEP, signal });
      if (!plan.isEmpty) logged.push(...(await this.erasures.carryOut(plan, reason, NAME)));
      for (const [why, count] of Object.entries(plan.keptCounts) as [KeptReason, number][])
        overdue[why] = (overdue[why] ?? 0) + (why === 'NO_DECISION' ? plan.strays : count);
      for (const { entries } of plan.chains) erased += entries.length;
      cursor = plan.next;
    }
    await this.erasures.completed(logged, signal, DAY / PAUSE_FACTOR);
    const endedAt = this.ledger.now();
    if (erased > 0 || Object.keys(overdue).length > 0)
      this.logger.info({ before, erased, overdue }, 'retention applied');
    const pause = Math.min(DAY, Math.max(HOUR, PAUSE_FACTOR * (endedAt - startedAt)));
    return { days, endedAt, dueAt: endedAt + pause, overdue };
  }
}
