import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { WebhookAttempt, WebhookEvent } from '#api';
import { yieldToRequests } from '#scheduling';
import type { AddressGuard, Secrets } from '#webhooks';
import { Endpoint, type Answer } from './endpoint.js';
import type { ErasedEvents } from './erased-events.js';
import { messageOf, type Message } from './messages.js';
import { reasonToDisable, type QueueState } from './progress.js';
import { Queue } from './queue.js';
import type { Sources } from './sources.js';
import type { Report, StoredWebhook } from './store.js';

const CONCURRENCY: Record<WebhookEvent, number> = { violation: 16, revocation: 16, notice: 8 };
/** Attempts under way get this long to finish at a stop, so that few events are sent twice. */
const GRACE_MS = 400;
const READ_AGAIN_MS = 500;
const MAX_READ_FAILURES = 10;

export interface DeliveryParts {
  sources: Sources;
  erased: ErasedEvents;
  guard: AddressGuard;
  retrySeconds: readonly number[];
  logger: Logger;
}

/** Delivers to one webhook. Each kind of event has a queue of its own, so a violation never waits behind notices. */
export class Delivery {
  readonly epoch: number;
  secrets: Secrets;
  /** Set once it has stopped and nothing is under way. */
  hasEnded = false;
  /** Set if this replica keeps failing to read the log. */
  failure?: { error: unknown };
  private readonly stopping = new AbortController();
  private readonly endpoint: Endpoint;
  private readonly queues: Queue[];
  private readonly reading: Promise<unknown>;
  private readonly attempts: WebhookAttempt[] = [];
  private hasChanged = false;
  private reasonToDisable?: string;
  private stopped?: Promise<void>;

  constructor(
    private readonly webhook: StoredWebhook,
    private readonly parts: DeliveryParts,
  ) {
    this.epoch = webhook.epoch;
    this.secrets = webhook.settings.secrets;
    this.endpoint = new Endpoint(webhook.settings.url, parts.guard);
    this.queues = webhook.progress.queues.map((state) => this.queueOf(state));
    this.reading = Promise.all(this.queues.map((queue) => this.keepFilling(queue)));
  }

  /** What has changed since the last call, if anything. */
  takeReport(): Report | undefined {
    if (!this.hasChanged) return undefined;
    this.hasChanged = false;
    const { id, epoch, progress } = this.webhook;
    return { id, epoch, progress, attempts: this.attempts.splice(0), reasonToDisable: this.reasonToDisable };
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.end());
  }

  private async end(): Promise<void> {
    this.stopping.abort();
    const cutOff = setTimeout(() => this.endpoint.close(), GRACE_MS);
    await Promise.all([this.reading, ...this.queues.map((queue) => queue.settled())]);
    clearTimeout(cutOff);
    this.endpoint.close();
    this.hasEnded = true;
  }

  private queueOf(state: QueueState): Queue {
    const send = async (message: Message) => {
      // Notices can come in thousands a second, and give way to the ledger's own requests.
      if (state.event === 'notice') await yieldToRequests();
      return (await this.maySend(message)) ? this.endpoint.send(message, this.secrets) : undefined;
    };
    const onDrop = () => (this.hasChanged = true);
    const options = {
      concurrency: CONCURRENCY[state.event],
      retrySeconds: this.parts.retrySeconds,
      send,
      onDrop,
    };
    return new Queue(state, { ...options, onAnswer: (answer) => this.note(answer) }, this.stopping.signal);
  }

  /** An event may have waited in its queue since before an erasure. If the log cannot be read, it waits longer. */
  private async maySend(message: Message): Promise<boolean> {
    const { signal } = this.stopping;
    for (let failures = 0; !signal.aborted;) {
      try {
        return (await this.parts.erased.among([message])).size === 0;
      } catch (error) {
        if (++failures >= MAX_READ_FAILURES) this.failure = { error };
      }
      await sleep(READ_AGAIN_MS, undefined, { signal }).catch(() => undefined);
    }
    return false;
  }

  private async keepFilling(queue: Queue): Promise<void> {
    const [{ state }, { signal }] = [queue, this.stopping];
    for (let failures = 0; !signal.aborted;) {
      try {
        for await (const { occurrence, cursor } of this.parts.sources.follow(
          state.event,
          state.cursor,
          signal,
        )) {
          if (signal.aborted) return;
          failures = 0;
          if (occurrence) await queue.add(messageOf(this.webhook.id, occurrence), cursor);
          else if (cursor === state.cursor) continue;
          state.cursor = cursor;
          this.hasChanged = true;
        }
      } catch (error) {
        if (++failures >= MAX_READ_FAILURES) this.failure = { error };
      }
      await sleep(READ_AGAIN_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  private note({ attempt }: Answer): void {
    const { id, progress } = this.webhook;
    this.attempts.push(attempt);
    this.hasChanged = true;
    if (attempt.error === undefined) return void (progress.acceptedAt = Date.now());
    const reason = attempt.status === 410 ? 'the endpoint answered 410 Gone' : reasonToDisable(progress);
    if (reason === undefined || this.reasonToDisable !== undefined) return;
    this.reasonToDisable = reason;
    this.parts.logger.warn({ webhookId: id, reason }, 'webhook disabled');
    void this.stop();
  }
}
