import { Injectable } from '@nestjs/common';
import { shared, type Collectors, type Sample } from '#service';
import { KeptReason } from '#api';
import { Ledger } from '../../core/index.js';
import { ErasureTasks } from './erasure-tasks.js';
import { HoldStore } from './holds/hold-store.js';
import { ErasureQueue } from './queue/erasure-queue.js';
import { Retention } from './retention.js';

/** All but the failures come from the stores, so every replica gives the same values. */
@Injectable()
export class ErasureMetrics {
  constructor(
    private readonly ledger: Ledger,
    private readonly queue: ErasureQueue,
    private readonly holds: HoldStore,
    private readonly retention: Retention,
    private readonly tasks: ErasureTasks,
  ) {}

  addTo(metrics: Collectors): void {
    const { ledger, retention } = this;
    const backlog = shared(() => this.queue.backlog());
    const progress = shared(() => ledger.erasureProgress());
    const ageOf = (time?: number) => (time === undefined ? 0 : Math.max(0, ledger.now() - time) / 1000);
    metrics.gauge(
      'erasure_queued_steps',
      'Steps of confirmed erasures that are not logged yet',
      async () => (await backlog()).steps,
    );
    metrics.gauge('erasure_queue_age_seconds', 'Age of the oldest such step', async () =>
      ageOf((await backlog()).since),
    );
    metrics.gauge(
      'erasure_pending_entries',
      'Erasure entries whose bodies are not overwritten yet',
      async () => (await progress()).pending,
    );
    metrics.gauge(
      'erasure_needs_migration',
      '1 if erased bodies stay in the event store until migrate-store',
      async () => Number((await progress()).needsMigration),
    );
    metrics.labelled(
      'counter',
      'erasure_failures_total',
      'Failures of background work on this replica',
      ['task'],
      () => Object.entries(this.tasks.failures).map(([task, count]) => [{ task }, count]),
    );
    metrics.gauge('holds', 'Legal holds in force', async () => (await this.holds.inForce()).all.length);
    if (retention.days === undefined) return;

    // Until the first pass the age counts from the start, so that an alert on it fires if none ever ends.
    const startedAt = ledger.now();
    const lastPass = shared(() => retention.lastPass());
    metrics.gauge('retention_age_seconds', 'Time since retention last went through the log', async () =>
      ageOf((await lastPass())?.endedAt ?? startedAt),
    );
    metrics.labelled(
      'gauge',
      'retention_overdue',
      'What is older than the retention period, and has stayed',
      ['reason'],
      async () => {
        const pass = await lastPass();
        return KeptReason.options.map((reason): Sample => [{ reason }, pass?.overdue[reason] ?? 0]);
      },
    );
  }
}
