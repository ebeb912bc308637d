import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Broker } from '#kafka';
import { serves, type Config, type ReplicaRole } from '../../config/config.js';
import { openBroker } from './settings.js';

const RETRY_MS = 1000;

/** Keeps some work with Kafka going in the background. However it fails, nothing else in the ledger waits for it. */
export class KafkaTask {
  /** `undefined` if Kafka is not configured, or this replica lacks the role. */
  isUp?: boolean;
  private readonly stopping = new AbortController();
  private running?: Promise<void>;

  constructor(
    private readonly name: string,
    private readonly role: ReplicaRole,
    private readonly config: Config,
    private readonly logger: Logger,
  ) {}

  start(work: (broker: Broker, signal: AbortSignal) => Promise<void>): void {
    if (!this.config.kafkaBrokers || !serves(this.config, this.role)) return;
    this.isUp = false;
    this.running = this.keepGoing(work, this.stopping.signal);
  }

  markUp(): void {
    if (!this.isUp) this.logger.info({ task: this.name }, 'Kafka is working');
    this.isUp = true;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async keepGoing(
    work: (broker: Broker, signal: AbortSignal) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    for (
      let lastCause;
      !signal.aborted;
      await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined)
    ) {
      let broker: Broker | undefined;
      try {
        await work((broker = await openBroker(this.config)), signal);
      } catch (error) {
        const cause = (error as Error).message;
        if (this.isUp || cause !== lastCause)
          this.logger.warn({ task: this.name, cause }, 'Kafka work failed; trying again');
        [this.isUp, lastCause] = [false, cause];
      } finally {
        await broker?.close();
      }
    }
  }
}
