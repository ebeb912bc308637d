import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import type { FindingItem } from '#api';
import type { Outgoing } from '#kafka';
import { LOGGER } from '#service';
import type { State } from '#storage';
import { CONFIG, type Config } from '../../config/config.js';
import { STATE } from '../../config/state.js';
import { Ledger } from '../../core/index.js';
import { Findings } from '../../features/findings/index.js';
import { entriesBefore, jsonWithin } from '../../features/webhooks/index.js';
import { bySize } from './by-size.js';
import { KafkaTask } from './kafka-task.js';
import { namesOf } from './settings.js';
import { TopicPublisher, type Append, type Published } from './topic-publisher.js';

const MESSAGE_BYTES = 256 * 1024;
/** Room for a message's key and framing. */
const OVERHEAD_BYTES = 256;
/** Pages can come hundreds of times a second, and storing a cursor costs a flush. */
const STORE_EVERY_MS = 500;

/** The topic holds the changes up to `after`, which is a cursor of the findings. */
interface Cursor extends Published {
  after: string;
}

/** Copies each change to a finding to Kafka, keyed by the finding's id, so that compaction keeps how each one stands. */
@Injectable()
export class FindingsPublisher extends TopicPublisher<Cursor> {
  constructor(
    private readonly findings: Findings,
    ledger: Ledger,
    @Inject(STATE) state: State,
    @Inject(CONFIG) config: Config,
    @Inject(LOGGER) logger: Logger,
  ) {
    const task = new KafkaTask('findings', 'publish', config, logger);
    super(task, namesOf(config).findings, { after: '0', offset: 0 }, ledger, state);
  }

  /** How many entries have all their findings on the topic. */
  async publishedSize(): Promise<number> {
    return entriesBefore((await this.published()).after);
  }

  protected async *publish(from: Cursor, append: Append, signal: AbortSignal): AsyncGenerator<Cursor> {
    let [offset, storedAt] = [from.offset, -Infinity];
    for await (const { items, cursor } of this.findings.follow({ cursor: from.after }, signal)) {
      for (const some of items.length > 0 ? bySize(items.map(messageOf), OVERHEAD_BYTES) : [[]]) {
        const next = await append({ offset }, some);
        if (next === undefined) return;
        offset = next;
      }
      if (performance.now() < storedAt + STORE_EVERY_MS) continue;
      storedAt = performance.now();
      yield { after: cursor, offset, asOf: new Date().toISOString() };
    }
  }
}

const messageOf = (item: FindingItem): Outgoing => ({
  key: item.id,
  value: Buffer.from(jsonWithin(item, MESSAGE_BYTES)),
});
