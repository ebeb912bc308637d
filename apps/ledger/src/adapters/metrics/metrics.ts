import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Counter, Gauge, Registry } from 'prom-client';
import { withDeadline } from '#scheduling';
import { Problems } from '#service';
import { badSetting, CONFIG, type Config } from '../../config/config.js';
import { Diagnostics } from '../../core/index.js';
import { Feed } from '../../features/feed/index.js';
import { FeedPublisher, RecordConsumer } from '../kafka/index.js';

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** Prometheus metrics, read from the parts that know them at the time of the scrape. */
@Injectable()
export class Metrics implements OnModuleInit, OnModuleDestroy {
  private readonly registry = new Registry();
  private server?: Server;

  constructor(
    @Inject(CONFIG) private readonly config: Config,
    diagnostics: Diagnostics,
    problems: Problems,
    feed: Feed,
    publisher: FeedPublisher,
    consumer: RecordConsumer,
  ) {
    // Until the first statement, the age counts from the start, so that an alert on it fires for a ledger that never had one.
    const startedAt = new Date().toISOString();
    const ageOf = (asOf = startedAt) => (Date.now() - Date.parse(asOf)) / 1000;
    this.counter('records_total', 'Records taken by this replica', 'result', () =>
      Object.entries(diagnostics.totals),
    );
    this.counter('refusals_total', 'Requests and records refused by this replica', 'code', () => [
      ...problems.refusals,
    ]);
    this.gauge(
      'log_size',
      'Entries in the read models',
      async () => (await diagnostics.projectedSizes()).core,
    );
    this.gauge('projection_lag_entries', 'Entries stored and not yet projected', async () =>
      Math.max(0, (await diagnostics.storedSize()) - (await diagnostics.projectedSizes()).core),
    );
    this.gauge('search_lag_entries', 'Entries that the search projection has yet to index', async () => {
      const { core, search } = await diagnostics.projectedSizes();
      return Math.max(0, core - search);
    });
    this.gauge('feed_items', 'Items in the revocation feed', () => feed.latest?.freshness.count);
    this.gauge('feed_age_seconds', 'Age of the last freshness statement', () =>
      ageOf(feed.latest?.freshness.asOf),
    );
    this.gauge('resident_memory_bytes', 'Memory in use', () => process.memoryUsage.rss());
    if (!config.kafkaBrokers) return;
    this.gauge('kafka_feed_age_seconds', 'Age of the last freshness statement that Kafka took', async () =>
      ageOf(await publisher.publishedAsOf()),
    );
    this.gauge('kafka_consumer_lag_messages', 'Messages on the records topic not yet committed', () =>
      consumer.lag(),
    );
    this.counter('kafka_dead_letters_total', 'Messages that this replica dead-lettered', 'source', () => [
      ['records', consumer.deadLetters],
    ]);
  }

  text(): Promise<string> {
    return this.registry.metrics();
  }

  async onModuleInit(): Promise<void> {
    const { metricsPort: port, host } = this.config;
    if (port === undefined) return;
    this.server = createServer(({ url }, response) => {
      if (url !== '/metrics') response.writeHead(404).end();
      else
        void this.text().then((text) => response.writeHead(200, { 'content-type': METRICS_TYPE }).end(text));
    }).listen(port, host);
    await once(this.server, 'listening').catch(({ code }: NodeJS.ErrnoException) => {
      throw badSetting('metricsPort', `cannot listen on ${port} (${code})`);
    });
  }

  onModuleDestroy(): void {
    this.server?.close().closeAllConnections();
  }

  private counter(name: string, help: string, label: string, read: () => [string, number][]): void {
    const counter: Counter = new Counter({
      name: `hacp_ledger_${name}`,
      help,
      labelNames: [label],
      registers: [this.registry],
      collect: () => {
        counter.reset();
        for (const [value, total] of read()) counter.inc({ [label]: value }, total);
      },
    });
  }

  /** A value that cannot be had is NaN, so that an outage does not look like zero. */
  private gauge(
    name: string,
    help: string,
    read: () => number | undefined | Promise<number | undefined>,
  ): void {
    const collect = async () =>
      gauge.set((await withDeadline(Promise.resolve(read()), 2000, name).catch(() => undefined)) ?? NaN);
    const gauge: Gauge = new Gauge({
      name: `hacp_ledger_${name}`,
      help,
      registers: [this.registry],
      collect,
    });
  }
}
