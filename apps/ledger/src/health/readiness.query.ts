import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { z } from 'zod';
import { Stores } from '#storage';
import { HttpRefusal, Problems } from '../http/problem.js';
import { FeedPublisher } from '../kafka/feed-publisher.js';
import { RecordConsumer } from '../kafka/record-consumer.js';
import { Log } from '../log/log.js';
import { withDeadline } from '../log/unavailable.js';

const PROBE_MS = 2000;

export const Readiness = z.object({
  status: z.enum(['ok', 'degraded']).describe('degraded: Kafka is down, and everything else works'),
  size: z.int(),
  dependencies: z.record(z.string(), z.enum(['up', 'down'])),
});
export type Readiness = z.infer<typeof Readiness>;

export class GetReadiness extends Query<Readiness> {}

@QueryHandler(GetReadiness)
export class GetReadinessHandler implements IQueryHandler<GetReadiness> {
  private probing?: Promise<Readiness['dependencies']>;

  constructor(
    private readonly log: Log,
    private readonly stores: Stores,
    private readonly problems: Problems,
    private readonly publisher: FeedPublisher,
    private readonly consumer: RecordConsumer,
  ) {}

  async execute(): Promise<Readiness> {
    const usesKafka = this.publisher.task.isUp !== undefined;
    const kafka: Readiness['dependencies'] = usesKafka
      ? { kafka: this.publisher.task.isUp && this.consumer.task.isUp ? 'up' : 'down' }
      : {};
    try {
      const answer = this.log.read((confirmed) => Promise.resolve(this.log.validity(confirmed)));
      const { size } = await withDeadline(answer, PROBE_MS, 'confirming the log');
      return {
        status: kafka.kafka === 'down' ? 'degraded' : 'ok',
        size,
        dependencies: { eventStore: 'up', readModels: 'up', state: 'up', ...kafka },
      };
    } catch (error) {
      const { code, detail } = this.problems.log(error);
      const stores = await (this.probing ??= this.probe().finally(() => (this.probing = undefined)));
      throw new HttpRefusal(code, detail, { status: 503, dependencies: { ...stores, ...kafka } });
    }
  }

  private async probe(): Promise<Readiness['dependencies']> {
    const answers = (work: Promise<unknown>) =>
      withDeadline(work, PROBE_MS, 'a probe').then(
        () => 'up' as const,
        () => 'down' as const,
      );
    const probes = [
      answers(this.stores.events.head()),
      answers(this.log.projector.progress()),
      answers(this.log.history.inspect()),
    ] as const;
    const [eventStore, readModels, state] = await Promise.all(probes);
    return { eventStore, readModels, state };
  }
}
