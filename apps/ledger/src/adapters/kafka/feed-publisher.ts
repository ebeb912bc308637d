import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import type { Outgoing } from '#kafka';
import { LOGGER } from '#service';
import type { State } from '#storage';
import { CONFIG, type Config } from '../../config/config.js';
import { STATE } from '../../config/state.js';
import { Ledger } from '../../core/index.js';
import { Feed, type FeedPart } from '../../features/feed/index.js';
import { KafkaTask } from './kafka-task.js';
import { namesOf } from './settings.js';
import { TopicPublisher, type Append, type Published } from './topic-publisher.js';

/** The topic holds the first `count` items. `asOf` is that of the last statement that the broker took. */
interface Cursor extends Published {
  count: number;
}

/** Copies the feed to Kafka. */
@Injectable()
export class FeedPublisher extends TopicPublisher<Cursor> {
  constructor(
    private readonly feed: Feed,
    ledger: Ledger,
    @Inject(STATE) state: State,
    @Inject(CONFIG) config: Config,
    @Inject(LOGGER) logger: Logger,
  ) {
    const task = new KafkaTask('feed', 'publish', config, logger);
    super(task, namesOf(config).feed, { count: 0, offset: 0 }, ledger, state);
  }

  protected async *publish(cursor: Cursor, append: Append, signal: AbortSignal): AsyncGenerator<Cursor> {
    // A failure gives the lease up, so that a replica that can sign takes over.
    for await (const head of this.feed.follow(signal, { failFast: true })) {
      for await (const part of this.feed.parts(head, cursor.count)) {
        const offset = await append(cursor, messagesOf(part));
        if (offset === undefined) return;
        cursor = { count: part.from + part.items.length, offset, asOf: part.freshness?.asOf ?? cursor.asOf };
        yield cursor;
      }
    }
  }
}

function messagesOf({ from, items, freshness }: FeedPart): Outgoing[] {
  const messages = items.map((value, i) => ({ key: String(from + i), value }));
  return freshness ? [...messages, { key: 'freshness', value: JSON.stringify(freshness) }] : messages;
}
