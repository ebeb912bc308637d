import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Collectors, Problems, serveMetrics } from '#service';
import { SIGN_IN, type OptionalSignIn } from '../../access/index.js';
import { badSetting, CONFIG, type Config } from '../../config/config.js';
import { Diagnostics, Ledger } from '../../core/index.js';
import { ReservationCounts } from '../../features/budgets/index.js';
import { Feed, Receivers } from '../../features/feed/index.js';
import { ErasureMetrics } from '../../features/erasure/index.js';
import { Findings } from '../../features/findings/index.js';
import { Webhooks } from '../../features/webhooks/index.js';
import { FeedPublisher, FindingsPublisher, RecordConsumer } from '../kafka/index.js';
import { collectFindings } from './finding-metrics.js';
import { collectKeys } from './key-metrics.js';
import { collectReceivers } from './receiver-metrics.js';
import { collectWebhooks } from './webhook-metrics.js';

/** The ledger's Prometheus metrics, and the port that serves them with no token. */
@Injectable()
export class Metrics implements OnModuleInit, OnModuleDestroy {
  private readonly collectors = new Collectors('hacp_ledger_');
  private closePort?: () => void;

  constructor(
    @Inject(CONFIG) private readonly config: Config,
    diagnostics: Diagnostics,
    problems: Problems,
    feed: Feed,
    receivers: Receivers,
    findings: Findings,
    webhooks: Webhooks,
    publisher: FeedPublisher,
    findingsPublisher: FindingsPublisher,
    consumer: RecordConsumer,
    ledger: Ledger,
    reservations: ReservationCounts,
    erasures: ErasureMetrics,
    @Inject(SIGN_IN) signIn: OptionalSignIn,
  ) {
    const { collectors } = this;
    const logSize = async () => (await diagnostics.projectedSizes()).core;
    // Until the first statement, the age counts from the start, so that an alert on it fires for a ledger that never had one.
    const startedAt = new Date().toISOString();
    const ageOf = (asOf = startedAt) => (Date.now() - Date.parse(asOf)) / 1000;
    this.counter('records_total', 'Records taken by this replica', 'result', () =>
      Object.entries(diagnostics.totals),
    );
    this.counter('reservations_total', 'Reservations answered by this replica', 'result', () =>
      Object.entries<number>({ ...reservations }),
    );
    this.counter('refusals_total', 'Requests and records refused by this replica', 'code', () => [
      ...problems.refusals,
    ]);
    collectors.gauge('log_size', 'Entries in the read models', logSize);
    collectors.gauge('projection_lag_entries', 'Entries stored and not yet projected', async () =>
      Math.max(0, (await diagnostics.storedSize()) - (await diagnostics.projectedSizes()).core),
    );
    collectors.gauge(
      'search_lag_entries',
      'Entries that the search projection has yet to index',
      async () => {
        const { core, search } = await diagnostics.projectedSizes();
        return Math.max(0, core - search);
      },
    );
    collectors.gauge('feed_items', 'Items in the revocation feed', () => feed.latest?.freshness.count);
    collectors.gauge('feed_age_seconds', 'Age of the last freshness statement', () =>
      ageOf(feed.latest?.freshness.asOf),
    );
    collectors.gauge(
      'freshness_window_seconds',
      'For how long a signed status holds',
      () => ledger.record.freshnessWindowSeconds,
    );
    collectFindings(collectors, findings, logSize);
    collectReceivers(collectors, receivers);
    collectWebhooks(collectors, webhooks);
    collectKeys(collectors, ledger, diagnostics);
    erasures.addTo(collectors);
    if (signIn)
      collectors.gauge(
        'oidc_keys_age_seconds',
        "Time since the identity provider's keys were fetched",
        () => signIn.keysAgeSeconds,
      );
    if (!config.kafkaBrokers) return;
    collectors.gauge(
      'kafka_feed_age_seconds',
      'Age of the last freshness statement that Kafka took',
      async () => ageOf((await publisher.published()).asOf),
    );
    collectors.gauge(
      'kafka_findings_lag_entries',
      'Entries whose findings are not yet on the findings topic',
      async () => {
        const published = await findingsPublisher.publishedSize();
        return Math.max(0, (await logSize()) - published);
      },
    );
    collectors.gauge('kafka_consumer_lag_messages', 'Messages on the records topic not yet committed', () =>
      consumer.lag(),
    );
    this.counter('kafka_dead_letters_total', 'Messages that this replica dead-lettered', 'source', () => [
      ['records', consumer.deadLetters],
    ]);
  }

  text(): Promise<string> {
    return this.collectors.text();
  }

  async onModuleInit(): Promise<void> {
    this.closePort = await serveMetrics(this.collectors, this.config, badSetting);
  }

  onModuleDestroy(): void {
    this.closePort?.();
  }

  private counter(name: string, help: string, label: string, read: () => [string, number][]): void {
    this.collectors.labelled('counter', name, help, [label], () =>
      read().map(([value, total]) => [{ [label]: value }, total]),
    );
  }
}
