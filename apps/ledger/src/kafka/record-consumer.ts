import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import type { LineResult } from '#client';
import type { Line } from '#evidence';
import type { Broker, Outgoing, Received } from '#kafka';
import { LIMITS } from '#rules';
import { CONFIG, type Config } from '../config/config.js';
import { LOGGER, type Logger } from '../config/logger.js';
import { RecordMany } from '../ingest/record-many.command.js';
import { KafkaTask } from './kafka-task.js';
import { namesOf } from './settings.js';

const SUBMITTER = 'kafka';
const DEAD_LETTER_BATCH_BYTES = 400_000;

/** Takes records from Kafka. An offset is committed only once its record is in the log or among the dead letters. */
@Injectable()
export class RecordConsumer implements OnApplicationBootstrap, OnModuleDestroy {
  readonly task: KafkaTask;
  deadLetters = 0;
  private readonly names: ReturnType<typeof namesOf>;
  private broker?: Broker;

  constructor(
    private readonly commands: CommandBus,
    @Inject(CONFIG) config: Config,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.task = new KafkaTask('records', config, logger);
    this.names = namesOf(config);
  }

  onApplicationBootstrap(): void {
    const { records: topic, deadLetters, group: groupId } = this.names;
    this.task.start(async (broker, signal) => {
      await broker.ensureTopic(topic, 'queue');
      await broker.ensureTopic(deadLetters, 'queue', [{ name: 'retention.ms', value: '-1' }]);
      this.broker = broker;
      await broker.consume({
        topic,
        groupId,
        commit: true,
        signal,
        onJoin: () => this.task.markUp(),
        handle: (messages) => this.handle(broker, messages),
      });
    });
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  /** Messages that the group has not committed, or `undefined` while that cannot be known. */
  async lag(): Promise<number | undefined> {
    const backlog = this.task.isUp
      ? await this.broker?.backlog(this.names.records, this.names.group)
      : undefined;
    return backlog?.reduce((sum, { from, to }) => sum + to - from, 0);
  }

  private async handle(broker: Broker, all: Received[]): Promise<number> {
    const messages = all.slice(0, LIMITS.linesPerRequest);
    const results: LineResult[] = [];
    for await (const some of await this.commands.execute(new RecordMany(linesOf(messages), SUBMITTER)))
      results.push(...some);

    // From the first failure of the ledger's own, everything comes again. What was recorded is then a repeat.
    const failedAt = results.findIndex(({ retry }) => retry);
    const done = failedAt < 0 ? results.length : failedAt;
    const letters = messages
      .slice(0, done)
      .flatMap((message, i) =>
        results[i]?.result === 'rejected' ? [this.deadLetter(message, results[i])] : [],
      );
    for (const some of bySize(letters)) await broker.send(this.names.deadLetters, some);
    this.deadLetters += letters.length;
    if (done < results.length) await sleep(500);
    return done;
  }

  /** The message as it came, with its cause in headers. One too large ever to be recorded is cut, so that it fits. */
  private deadLetter(
    { partition, offset, key, value }: Received,
    { code = '', detail = '' }: LineResult,
  ): Outgoing {
    const headers = {
      code,
      detail,
      topic: this.names.records,
      partition: String(partition),
      offset: String(offset),
    };
    const kept = value?.subarray(0, LIMITS.recordBytes) ?? null;
    return {
      key: key?.subarray(0, 1024),
      value: kept,
      headers: kept?.length === value?.length ? headers : { ...headers, truncated: 'true' },
    };
  }
}

// eslint-disable-next-line @typescript-eslint/require-await -- the command takes a stream
async function* linesOf(messages: Received[]): AsyncGenerator<Line[]> {
  yield messages.map(({ value }, number) => ({
    number,
    bytes: value && value.length > LIMITS.recordBytes ? undefined : (value ?? Buffer.alloc(0)),
  }));
}

/** Groups messages so that the broker's limit on a batch is never reached. */
export function* bySize(messages: Outgoing[]): Generator<Outgoing[]> {
  let [group, bytes]: [Outgoing[], number] = [[], 0];
  for (const message of messages) {
    group.push(message);
    if ((bytes += (message.value?.length ?? 0) + 4096) < DEAD_LETTER_BATCH_BYTES) continue;
    yield group;
    [group, bytes] = [[], 0];
  }
  if (group.length > 0) yield group;
}
