import { setTimeout as sleep } from 'node:timers/promises';
import { Inject } from '@nestjs/common';
import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { z } from 'zod';
import { coalesce, withDeadline } from '#scheduling';
import { HttpRefusal, Problems } from '#service';
import { StorageError, type Dependency } from '#sql';
import { CONFIG, serves, type Config } from '../../config/config.js';
import { Diagnostics, Ledger } from '../../core/index.js';
import { FeedPublisher, FindingsPublisher, RecordConsumer } from '../kafka/index.js';

const PROBE_MS = 2000;
const MIN_INTERVAL_MS = 200;

const NAMES: Partial<Record<Dependency, string>> = {
  'event store': 'eventStore',
  'read models': 'readModels',
  state: 'state',
};

export const Readiness = z.object({
  status: z
    .enum(['ok', 'degraded'])
    .describe('degraded: Kafka is down or there is a warning, and everything else works'),
  size: z.int(),
  dependencies: z.record(z.string(), z.enum(['up', 'down'])),
  warning: z.string().optional().describe("A setting of the event store's that keeps some records out"),
});
export type Readiness = z.infer<typeof Readiness>;

export class GetReadiness extends Query<Readiness> {}

/** Ready means that a status can be given and, on a replica that ingests, that a revocation can be taken. */
@QueryHandler(GetReadiness)
export class GetReadinessHandler implements IQueryHandler<GetReadiness> {
  private lastBegan = -Infinity;
  /** Anyone may ask, and on EventStoreDB a check costs an append. So requests share checks, and those are spaced out. */
  private readonly checkShared = coalesce(
    async (requests: undefined[]) => {
      this.lastBegan = performance.now();
      const readiness = await this.check();
      return requests.map(() => readiness);
    },
    { wait: () => sleep(Math.max(0, this.lastBegan + MIN_INTERVAL_MS - performance.now())) },
  );

  constructor(
    private readonly ledger: Ledger,
    private readonly diagnostics: Diagnostics,
    @Inject(CONFIG) private readonly config: Config,
    private readonly problems: Problems,
    private readonly publisher: FeedPublisher,
    private readonly findingsPublisher: FindingsPublisher,
    private readonly consumer: RecordConsumer,
  ) {}

  execute(): Promise<Readiness> {
    return this.checkShared('', undefined);
  }

  private async check(): Promise<Readiness> {
    const tasks = [this.publisher, this.findingsPublisher, this.consumer].flatMap(
      ({ task }) => task.isUp ?? [],
    );
    const kafka: Readiness['dependencies'] =
      tasks.length > 0 ? { kafka: tasks.every(Boolean) ? 'up' : 'down' } : {};
    try {
      const answer = this.ledger.read((view) => this.ledger.sign(view).freshness());
      const { size } = await withDeadline(answer, PROBE_MS, 'confirming the log');
      await withDeadline(this.diagnostics.projectedSizes(), PROBE_MS, 'reading the read models');
      if (serves(this.config, 'ingest'))
        await withDeadline(this.diagnostics.checkWritable(), PROBE_MS, 'trying a write');
      const { warning } = this.diagnostics;
      return {
        status: kafka.kafka === 'down' || warning ? 'degraded' : 'ok',
        size,
        dependencies: { eventStore: 'up', readModels: 'up', state: 'up', ...kafka },
        warning,
      };
    } catch (error) {
      const { code, detail } = this.problems.log(error);
      const dependencies = { ...(await this.probe()), ...kafka };
      // A store that cannot be written to still answers the probe.
      const failed = error instanceof StorageError && NAMES[error.dependency];
      if (failed) dependencies[failed] = 'down';
      throw new HttpRefusal(code, detail, { status: 503, dependencies });
    }
  }

  private async probe(): Promise<Readiness['dependencies']> {
    const answers = (work: Promise<unknown>) =>
      withDeadline(work, PROBE_MS, 'a probe').then(
        () => 'up' as const,
        () => 'down' as const,
      );
    const probes = [
      answers(this.diagnostics.storedSize()),
      answers(this.diagnostics.projectedSizes()),
      answers(this.diagnostics.signedSize()),
    ] as const;
    const [eventStore, readModels, state] = await Promise.all(probes);
    return { eventStore, readModels, state };
  }
}
