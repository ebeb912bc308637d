import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import type { Logger } from 'pino';
import type { LineResult } from '#api';
import type { Line } from '#evidence';
import type { Broker, Received } from '#kafka';
import { LIMITS } from '#rules';
import { LOGGER, type Caller } from '#service';
import { CONFIG, type Config } from '../../config/config.js';
import { RecordEntries } from '../../features/coop/index.js';
import { RecordMany } from '../../features/ingest/index.js';
import { bySize } from './by-size.js';
import { deadLetter } from './dead-letters.js';
import { KafkaTask } from './kafka-task.js';
import { deadLettersOf, namesOf } from './settings.js';

const KAFKA: Caller = { tokenId: 'kafka', roles: ['writer'] };

/** Takes records and Co-Op entries from Kafka. An offset is committed only once its record is in the log or among the dead letters. */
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
    this.task = new KafkaTask('records', 'ingest', config, logger);
    this.names = namesOf(config);
  }

  onApplicationBootstrap(): void {
    const { records, coop, group: groupId } = this.names;
    this.task.start(async (broker, signal) => {
      // Refused Co-Op entries hold people's words, so unlike refused records they are not kept for ever.
      for (const topic of [records, coop, deadLettersOf(coop)]) await broker.ensureTopic(topic, 'queue');
      await broker.ensureTopic(deadLettersOf(records), 'queue', [{ name: 'retention.ms', value: '-1' }]);
      this.broker = broker;
      await broker.consume({
        topic: [records, coop],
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
    const { broker, names } = this;
    if (!broker || !this.task.isUp) return undefined;
    const backlogs = await Promise.all(
      [names.records, names.coop].map((topic) => broker.backlog(topic, names.group)),
    );
    return backlogs.flat().reduce((sum, { from, to }) => sum + to - from, 0);
  }

  private async handle(broker: Broker, all: Received[]): Promise<number> {
    const messages = all.slice(0, LIMITS.linesPerRequest);
    const topic = messages[0]?.topic ?? '';
    const isCoop = topic === this.names.coop;
    const maxBytes = isCoop ? LIMITS.coopEntryBytes : LIMITS.recordBytes;
    const lines = linesOf(messages, maxBytes);
    const command = isCoop
      ? new RecordEntries(lines, (i) => messages[i]?.key?.toString() ?? '', KAFKA)
      : new RecordMany(lines, KAFKA.tokenId);
    const results: LineResult[] = [];
    for await (const some of await this.commands.execute(command)) results.push(...some);

    // From the first failure of the ledger's own, everything comes again. What was recorded is then a repeat.
    const failedAt = results.findIndex(({ retry }) => retry);
    const done = failedAt < 0 ? results.length : failedAt;
    const letters = messages
      .slice(0, done)
      .flatMap((message, i) =>
        results[i]?.result === 'rejected' ? [deadLetter(message, results[i], maxBytes)] : [],
      );
    for (const some of bySize(letters)) await broker.send(deadLettersOf(topic), some);
    this.deadLetters += letters.length;
    if (done < results.length) await sleep(500);
    return done;
  }
}

// eslint-disable-next-line @typescript-eslint/require-await -- the commands take a stream
async function* linesOf(messages: Received[], maxBytes: number): AsyncGenerator<Line[]> {
  yield messages.map(({ value }, number) => ({
    number,
    bytes: value && value.length > maxBytes ? undefined : (value ?? Buffer.alloc(0)),
  }));
}
