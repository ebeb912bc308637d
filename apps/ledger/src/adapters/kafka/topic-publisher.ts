import type { OnApplicationBootstrap, OnModuleDestroy } from '@nestjs/common';
import type { Broker, Outgoing } from '#kafka';
import { readBookmark, type State } from '#storage';
import type { Ledger } from '../../core/index.js';
import type { KafkaTask } from './kafka-task.js';

export interface Published {
  /** The topic has reached this offset. */
  offset: number;
  /** When the topic was last known to be up to date, or catching up. */
  asOf?: string;
}

/** Sends messages that belong after a cursor. It gives the topic's next offset, or nothing if the topic has lost some. */
export type Append = (after: Published, messages: Outgoing[]) => Promise<number | undefined>;

/** Fills a compacted topic from the log. One replica does so at a time, and the cursor moves only after the broker has the items. */
export abstract class TopicPublisher<Cursor extends Published>
  implements OnApplicationBootstrap, OnModuleDestroy
{
  private readonly name: string;

  constructor(
    readonly task: KafkaTask,
    private readonly topic: string,
    private readonly nothing: Cursor,
    private readonly ledger: Ledger,
    private readonly state: State,
  ) {
    this.name = `kafka ${topic}`;
  }

  /** Yields a cursor for what it has appended. It returns once `signal` is aborted, or `append` gives nothing. */
  protected abstract publish(from: Cursor, append: Append, signal: AbortSignal): AsyncGenerator<Cursor>;

  onApplicationBootstrap(): void {
    this.task.start(async (broker, signal) => {
      await broker.ensureTopic(this.topic, 'log');
      const watching = await this.watchOthers();
      const follow = (cursor: Cursor, until: AbortSignal) => this.keepPublishing(broker, cursor, until);
      await this.ledger
        .subscribe({ name: this.name, start: this.nothing, follow }, signal)
        .finally(() => clearInterval(watching));
    });
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  /** The stored cursor, from whichever replica. */
  async published(): Promise<Cursor> {
    return (await readBookmark<Cursor>(this.state, this.name)) ?? this.nothing;
  }

  /** A replica that waits for the lease sends nothing, so it takes Kafka to be working once the holder has published. */
  private async watchOthers(): Promise<NodeJS.Timeout> {
    const before = (await this.published()).asOf;
    const look = async () => {
      if (!this.task.isUp && (await this.published()).asOf !== before) this.task.markUp();
    };
    return setInterval(() => void look().catch(() => undefined), 1000);
  }

  private async *keepPublishing(broker: Broker, from: Cursor, signal: AbortSignal): AsyncGenerator<Cursor> {
    let isLost = false;
    const append: Append = async (after, messages) => {
      const offset = messages.length > 0 ? await broker.send(this.topic, messages) : after.offset;
      this.task.markUp();
      // An offset that has gone back means that the topic was made anew or lost its tail, so everything is sent again.
      isLost = offset < after.offset;
      return isLost ? undefined : offset + messages.length;
    };
    // A crash before a cursor is stored sends its items again, which readers ignore.
    yield* this.publish(from, append, signal);
    while (isLost && !signal.aborted) {
      isLost = false;
      yield this.nothing;
      yield* this.publish(this.nothing, append, signal);
    }
  }
}
