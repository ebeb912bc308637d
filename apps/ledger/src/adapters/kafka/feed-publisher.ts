import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { Logger } from 'pino';
import type { Broker, Outgoing } from '#kafka';
import { LOGGER } from '#service';
import { readBookmark, type State } from '#storage';
import { CONFIG, type Config } from '../../config/config.js';
import { STATE } from '../../config/state.js';
import { Ledger } from '../../core/index.js';
import { Feed, type FeedPart } from '../../features/feed/index.js';
import { KafkaTask } from './kafka-task.js';
import { namesOf } from './settings.js';

/** The topic holds the first `count` items, and has reached `offset`. */
interface Published {
  count: number;
  offset: number;
  /** The `asOf` of the last statement that the broker took. */
  asOf?: string;
}

const NOTHING: Published = { count: 0, offset: 0 };

/** Copies the feed to Kafka. One replica does so at a time, and the cursor moves only after the broker has the items. */
@Injectable()
export class FeedPublisher implements OnApplicationBootstrap, OnModuleDestroy {
  readonly task: KafkaTask;
  private readonly topic: string;
  private readonly name: string;

  constructor(
    private readonly ledger: Ledger,
    private readonly feed: Feed,
    @Inject(STATE) private readonly state: State,
    @Inject(CONFIG) config: Config,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.task = new KafkaTask('feed', 'publish', config, logger);
    this.topic = namesOf(config).feed;
    this.name = `kafka ${this.topic}`;
  }

  onApplicationBootstrap(): void {
    this.task.start(async (broker, signal) => {
      await broker.ensureTopic(this.topic, 'log');
      const watching = await this.watchOthers();
      const follow = (cursor: Published, until: AbortSignal) => this.publish(broker, cursor, until);
      await this.ledger
        .subscribe({ name: this.name, start: NOTHING, follow }, signal)
        .finally(() => clearInterval(watching));
    });
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  /** The `asOf` of the last statement that the broker took, from whichever replica. */
  async publishedAsOf(): Promise<string | undefined> {
    return (await readBookmark<Published>(this.state, this.name))?.asOf;
  }

  /** A replica that waits for the lease sends nothing, so it takes Kafka to be working once the holder has published. */
  private async watchOthers(): Promise<NodeJS.Timeout> {
    const before = await this.publishedAsOf();
    const look = async () => {
      if (!this.task.isUp && (await this.publishedAsOf()) !== before) this.task.markUp();
    };
    return setInterval(() => void look().catch(() => undefined), 1000);
  }

  private async *publish(broker: Broker, start: Published, signal: AbortSignal): AsyncGenerator<Published> {
    let cursor = start;
    // A failure gives the lease up, so that a replica that can sign takes over.
    for await (const head of this.feed.follow(signal, { failFast: true })) {
      do {
        for await (const part of this.feed.parts(head, cursor.count)) {
          const messages = messagesOf(part);
          const offset = await broker.send(this.topic, messages);
          this.task.markUp();
          // An offset that has gone back means that the topic was made anew or lost its tail, so everything is sent again.
          cursor =
            offset < cursor.offset
              ? NOTHING
              : {
                  count: part.from + part.items.length,
                  offset: offset + messages.length,
                  asOf: part.freshness?.asOf ?? cursor.asOf,
                };
          // A crash before this is stored sends the items again, which readers ignore.
          yield cursor;
          if (cursor === NOTHING) break;
        }
      } while (cursor === NOTHING);
    }
  }
}

function messagesOf({ from, items, freshness }: FeedPart): Outgoing[] {
  const messages = items.map((value, i) => ({ key: String(from + i), value }));
  return freshness ? [...messages, { key: 'freshness', value: JSON.stringify(freshness) }] : messages;
}
