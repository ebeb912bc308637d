import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Problems } from '#service';
import { CONFIG, serves, type Config } from '../../config/config.js';
import { Ledger } from '../../core/index.js';
import { CitedAnswers } from './judge/cited-answers.js';
import { Judge } from './judge/judge.js';
import { ProgressWatcher } from './progress-watcher.js';

/** How often it looks for new entries. Waiting also lets a busy log's batches share a run. */
const POLL_MS = 50;
/** On an idle log, how often it checks that the findings have not been thrown away. */
const IDLE_CHECK_MS = 1000;
const RETRY_MS = 1000;

/** Keeps the findings up with the log, in the background and on one replica at a time. No write waits for it. */
@Injectable()
export class Judging implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private running?: Promise<void>;

  constructor(
    private readonly ledger: Ledger,
    private readonly citedAnswers: CitedAnswers,
    private readonly watcher: ProgressWatcher,
    private readonly problems: Problems,
    @Inject(CONFIG) private readonly config: Config,
  ) {}

  onApplicationBootstrap(): void {
    if (serves(this.config, 'audit') || serves(this.config, 'publish'))
      this.running = this.keepGoing(this.stopping.signal);
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async keepGoing(signal: AbortSignal): Promise<void> {
    const follow = (_: null, until: AbortSignal) => this.follow(until);
    for (; !signal.aborted; await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined))
      await this.ledger
        .subscribe({ name: 'findings', start: null, follow }, signal)
        .catch((error: unknown) => signal.aborted || this.problems.log(error));
  }

  // eslint-disable-next-line require-yield -- its cursor is in the read models, so that it is thrown away with them
  private async *follow(signal: AbortSignal): AsyncGenerator<null> {
    const { ledger } = this;
    try {
      const judge = await Judge.open(ledger, this.citedAnswers, signal);
      for (let [judged, due] = [0, 0]; !signal.aborted;) {
        const snapshot = await ledger.readSigned();
        if (judged < snapshot.size || performance.now() > due) {
          judged = await judge.next(snapshot);
          due = performance.now() + IDLE_CHECK_MS;
          await this.watcher.read();
        }
        if (judged >= snapshot.size) await sleep(POLL_MS, undefined, { signal });
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }
}
