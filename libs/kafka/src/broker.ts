import kafkajs, { type Admin, type KafkaConfig, type Producer } from 'kafkajs';
import {
  COMMIT_PAST_MARKERS,
  crashOf,
  createTopic,
  patchKafkajs,
  PLAIN_PRODUCER,
  withHeartbeats,
} from './workarounds.js';

const HEARTBEAT_MS = 2000;

export type KafkaSettings = Pick<KafkaConfig, 'ssl' | 'sasl'> & { brokers: string[] };

export interface Outgoing {
  key?: Buffer | string | null;
  value: Buffer | string | null;
  headers?: Record<string, string>;
}

export interface Received {
  topic: string;
  partition: number;
  offset: number;
  /** Milliseconds since 1970, by the producer's clock. */
  timestamp: number;
  key: Buffer | null;
  value: Buffer | null;
  headers: Record<string, unknown>;
}

export interface Subscription {
  topic: string | string[];
  groupId: string;
  /** Whether to commit the offsets of the messages that were handled. */
  commit: boolean;
  signal: AbortSignal;
  onJoin?: () => void;
  /** Resolves with how many of the messages, from the first, are done with. The rest come again. */
  handle: (messages: Received[]) => Promise<number>;
}

/** All use of kafkajs. Nothing here retries for long: callers start again from a known state instead. */
export class Broker {
  private readonly kafka: kafkajs.Kafka;
  private producer?: Producer;

  constructor(settings: KafkaSettings) {
    patchKafkajs();
    const retry = { retries: 3, initialRetryTime: 100, maxRetryTime: 1000 };
    const timeouts = { connectionTimeout: 5000, requestTimeout: 20_000 };
    this.kafka = new kafkajs.Kafka({
      ...settings,
      ...timeouts,
      retry,
      clientId: 'hacp-ledger',
      logLevel: kafkajs.logLevel.NOTHING,
    });
  }

  hasTopic(topic: string): Promise<boolean> {
    return this.administer(async (admin) => (await admin.listTopics()).includes(topic));
  }

  /** Creates a topic if it is missing. A `log` topic must have one partition, be compacted, and delete nothing by age. */
  ensureTopic(
    topic: string,
    kind: 'log' | 'queue',
    configEntries: { name: string; value: string }[] = [],
  ): Promise<void> {
    return this.administer(async (admin) => {
      if (!(await admin.listTopics()).includes(topic)) {
        const shape =
          kind === 'log'
            ? { numPartitions: 1, configEntries: [{ name: 'cleanup.policy', value: 'compact' }] }
            : { configEntries };
        await createTopic(admin, { topic, ...shape });
      }
      if (kind === 'queue') return;
      const { topics } = await admin.fetchTopicMetadata({ topics: [topic] });
      const resource = {
        type: kafkajs.ConfigResourceTypes.TOPIC,
        name: topic,
        configNames: ['cleanup.policy'],
      };
      const { resources } = await admin.describeConfigs({ includeSynonyms: false, resources: [resource] });
      if (topics[0]?.partitions.length !== 1 || resources[0]?.configEntries[0]?.configValue !== 'compact') {
        throw new Error(`the topic ${topic} must have one partition and cleanup.policy=compact`);
      }
    });
  }

  /** Resolves with the first offset, once all in-sync replicas have the messages. Call it one send at a time. */
  async send(topic: string, messages: Outgoing[]): Promise<number> {
    const isNew = !this.producer;
    const options = {
      allowAutoTopicCreation: false,
      ...PLAIN_PRODUCER,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    };
    const producer = (this.producer ??= this.kafka.producer(options));
    try {
      if (isNew) await producer.connect();
      return Number((await producer.send({ topic, messages, acks: -1, timeout: 10_000 }))[0]?.baseOffset);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** Consumes until it is aborted. It rejects on any crash. */
  async consume({ topic, groupId, commit, signal, onJoin, handle }: Subscription): Promise<void> {
    const consumer = this.kafka.consumer({
      groupId,
      allowAutoTopicCreation: false,
      sessionTimeout: 10_000,
      rebalanceTimeout: 15_000,
      heartbeatInterval: HEARTBEAT_MS / 2,
      maxWaitTimeInMs: 1000,
      retry: { retries: 3, restartOnFailure: () => Promise.resolve(false) },
    });
    let abort = (): void => undefined;
    const ended = new Promise<Error | undefined>((resolve) => {
      signal.addEventListener('abort', (abort = () => resolve(undefined)));
      void crashOf(consumer).then(resolve);
    });
    consumer.on(consumer.events.GROUP_JOIN, () => onJoin?.());
    try {
      await consumer.connect();
      await consumer.subscribe({ topics: [topic].flat(), fromBeginning: true });
      await consumer.run({
        autoCommit: commit,
        ...COMMIT_PAST_MARKERS,
        eachBatchAutoResolve: false,
        eachBatch: async (payload) => {
          const { partition, messages } = payload.batch;
          if (!payload.isRunning() || payload.isStale()) return;
          const received = messages.map(({ offset, timestamp, key, value, headers = {} }) => ({
            topic: payload.batch.topic,
            partition,
            offset: Number(offset),
            timestamp: Number(timestamp),
            key,
            value,
            headers,
          }));
          const last = messages[(await withHeartbeats(payload, HEARTBEAT_MS, handle(received))) - 1];
          if (last) payload.resolveOffset(last.offset);
          await payload.heartbeat();
        },
      });
      const crash = signal.aborted ? undefined : await ended;
      if (crash) throw crash;
    } finally {
      signal.removeEventListener('abort', abort);
      await consumer.disconnect().catch(() => undefined);
    }
  }

  /** For each partition, the offsets that a group has not yet committed. */
  backlog(topic: string, groupId: string): Promise<{ partition: number; from: number; to: number }[]> {
    return this.administer(async (admin) => {
      const [committed] = await admin.fetchOffsets({ groupId, topics: [topic] });
      return (await admin.fetchTopicOffsets(topic)).map(({ partition, low, high }) => {
        const offset = Number(
          committed?.partitions.find((each) => each.partition === partition)?.offset ?? -1,
        );
        return {
          partition,
          from: Math.max(Number(low), offset > Number(high) ? 0 : offset),
          to: Number(high),
        };
      });
    });
  }

  async close(): Promise<void> {
    const { producer } = this;
    this.producer = undefined;
    await producer?.disconnect().catch(() => undefined);
  }

  private async administer<T>(work: (admin: Admin) => Promise<T>): Promise<T> {
    const admin = this.kafka.admin();
    try {
      await admin.connect();
      return await work(admin);
    } finally {
      await admin.disconnect().catch(() => undefined);
    }
  }
}
