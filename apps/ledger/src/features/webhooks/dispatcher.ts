import { setTimeout as sleep } from 'node:timers/promises';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { Logger } from 'pino';
import { LOGGER, Problems } from '#service';
import { AddressGuard, DEFAULT_RETRY_SECONDS } from '#webhooks';
import { CONFIG, serves, type Config } from '../../config/config.js';
import { Ledger } from '../../core/index.js';
import { Delivery, type DeliveryParts } from './delivery.js';
import { ErasedEvents } from './erased-events.js';
import { Sources } from './sources.js';
import { WebhookStore, type Enabled } from './store.js';

/** How often progress is stored, and changes made through other replicas are looked for. */
const POLL_MS = 400;
/** Longer than another replica takes to notice that the lease is free. */
const AFTER_FAILURE_MS = 2000;

type Deliveries = Map<string, Delivery>;

/** Keeps a delivery running for each enabled webhook, on one `publish` replica at a time. */
@Injectable()
export class Dispatcher implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly parts: DeliveryParts;
  private readonly stopping = new AbortController();
  private running?: Promise<void>;

  constructor(
    private readonly ledger: Ledger,
    private readonly store: WebhookStore,
    private readonly problems: Problems,
    @Inject(CONFIG) private readonly config: Config,
    @Inject(LOGGER) logger: Logger,
    sources: Sources,
    erased: ErasedEvents,
    guard: AddressGuard,
  ) {
    this.parts = {
      sources,
      erased,
      guard,
      logger,
      retrySeconds: config.webhookRetrySeconds ?? DEFAULT_RETRY_SECONDS,
    };
  }

  onApplicationBootstrap(): void {
    if (serves(this.config, 'publish')) this.running = this.keepGoing(this.stopping.signal);
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await this.running;
  }

  private async keepGoing(signal: AbortSignal): Promise<void> {
    const follow = (_: null, until: AbortSignal) => this.dispatch(until);
    while (!signal.aborted) {
      try {
        // Holding a lease costs a flush each second, which a ledger with no webhook is spared.
        if ((await this.store.enabled()).length > 0)
          await this.ledger.subscribe({ name: 'webhooks', start: null, follow }, signal);
        await pause(POLL_MS, signal);
      } catch (error) {
        this.problems.log(error);
        await pause(AFTER_FAILURE_MS, signal);
      }
    }
  }

  /** Ends when no webhook is enabled. A failure gives the lease up, so that a sound replica can take over. */
  private async *dispatch(signal: AbortSignal): AsyncGenerator<null> {
    // The subscription's own cursor is not used. Each webhook has its cursors in its row, where an operator can move them.
    yield null;
    const deliveries: Deliveries = new Map();
    try {
      while (!signal.aborted) {
        await this.reconcile(deliveries, await this.store.enabled());
        if (deliveries.size === 0) return;
        await pause(POLL_MS, signal);
        await this.save(deliveries);
      }
    } finally {
      await Promise.all([...deliveries.values()].map((delivery) => delivery.stop()));
      await this.save(deliveries);
    }
  }

  private async reconcile(deliveries: Deliveries, enabled: Enabled[]): Promise<void> {
    for (const [id, delivery] of deliveries) {
      if (delivery.failure) throw delivery.failure.error;
      const wanted = enabled.find((each) => each.id === id);
      if (wanted?.epoch === delivery.epoch) delivery.secrets = wanted.settings.secrets;
      // The stop is not awaited, so that an endpoint that hangs holds up no change to another.
      else void delivery.stop();
    }
    for (const { id } of enabled) {
      const webhook = deliveries.has(id) ? undefined : await this.store.find(id);
      if (webhook && !webhook.disabled) deliveries.set(id, new Delivery(webhook, this.parts));
    }
  }

  /** A crash before this leaves the progress of a moment ago, and the events since then are sent again. */
  private async save(deliveries: Deliveries): Promise<void> {
    const reports = [...deliveries.values()].flatMap((delivery) => delivery.takeReport() ?? []);
    for (const [id, { hasEnded }] of deliveries) if (hasEnded) deliveries.delete(id);
    if (reports.length > 0) await this.store.save(reports);
  }
}

const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => undefined);
