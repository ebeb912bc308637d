import { randomUUID } from 'node:crypto';
import type { FeedSource } from '#client';
import { Broker, type KafkaSettings } from './broker.js';

export interface KafkaFeedOptions extends KafkaSettings {
  /** `hacp.revocations` unless given. */
  topic?: string;
  /** Each mirror joins a group of its own, whose name starts with this. `hacp.mirror` unless given. */
  groupPrefix?: string;
}

/**
 * The feed from Kafka, for a `RevocationMirror`. It reads the topic from its start, and commits nothing.
 *
 * @example
 * new RevocationMirror({ url, token, verifierKey, source: kafkaFeed({ brokers: ['kafka:9092'] }) }).start();
 */
export function kafkaFeed({
  topic = 'hacp.revocations',
  groupPrefix = 'hacp.mirror',
  ...settings
}: KafkaFeedOptions): FeedSource {
  return (deliver, { signal }) =>
    new Broker(settings).consume({
      topic,
      groupId: `${groupPrefix}.${randomUUID()}`,
      commit: false,
      signal,
      async handle(messages) {
        // Compaction lags, so a replay meets days of statements. Only the last of a batch can matter.
        const isStatement = (i: number) => messages[i]?.key?.toString() === 'freshness';
        const last = messages.findLastIndex((_, i) => isStatement(i));
        for (const [i, { value }] of messages.entries())
          if (i === last || !isStatement(i)) await deliver(value?.toString() ?? '');
        return messages.length;
      },
    });
}
