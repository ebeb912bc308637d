import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { Broker, Outgoing } from '#kafka';
import { readBookmark, Stores, writeBookmark } from '#storage';
import { CONFIG, type Config } from '../config/config.js';
import { LOGGER, type Logger } from '../config/logger.js';
import { Feed, type FeedPart, type Pulse } from '../feed/feed.js';
import { KafkaTask } from './kafka-task.js';
import { namesOf } from './settings.js';

/** The topic holds the first `count` items, and has reached `offset`. */
interface Published {
  count: number;
  offset: number;
}

const NOTHING: Published = { count: 0, offset: 0 };

/** Copies the feed to Kafka. Replicas share a bookmark, which moves only after the broker has the items. */
@Injectable()
export class FeedPublisher implements OnApplicationBootstrap, OnModuleDestroy {
  readonly task: KafkaTask;
  /** The `asOf` of the last statement that the broker took. */
  publishedAsOf?: string;
  private readonly topic: string;

  constructor(
    private readonly feed: Feed,
    private readonly stores: Stores,
    @Inject(CONFIG) config: Config,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.task = new KafkaTask('feed', config, logger);
    this.topic = namesOf(config).feed;
  }

  onApplicationBootstrap(): void {
    this.task.start(async (broker, signal) => {
      await broker.ensureTopic(this.topic, 'log');
      for await (const pulse of this.feed.follow(signal)) {
        await this.publish(broker, pulse);
        this.publishedAsOf = pulse.freshness.asOf;
        this.task.markUp();
      }
    });
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  private async publish(broker: Broker, pulse: Pulse): Promise<void> {
    const name = `kafka ${this.topic}`;
    const before = (await readBookmark<Published>(this.stores.state, name)) ?? NOTHING;
    for await (const part of this.feed.parts(pulse, before.count)) {
      const messages = messagesOf(part);
      const offset = await broker.send(this.topic, messages);
      if (offset < before.offset) {
        // The topic was made anew, or lost its tail.
        await writeBookmark(this.stores.state, name, NOTHING);
        return this.publish(broker, pulse);
      }
      // A crash before this sends the items again, which readers ignore.
      await writeBookmark(this.stores.state, name, {
        count: part.from + part.items.length,
        offset: offset + messages.length,
      });
    }
  }
}

function messagesOf({ from, items, freshness }: FeedPart): Outgoing[] {
  const messages = items.map((value, i) => ({ key: String(from + i), value }));
  return freshness ? [...messages, { key: 'freshness', value: JSON.stringify(freshness) }] : messages;
}
