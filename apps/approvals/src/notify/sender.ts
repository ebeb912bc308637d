import type { Logger } from 'pino';
import { afterFailure } from '#webhooks';
import type { Channel, Delivery, WaitingRequest } from './channel.js';
import type { Lease, Queue, Queued } from './queue.js';

/** Attempts under way at once. Further attempts have their own room, so recipients that hang cannot fill the first's. */
const SLOTS = { first: 16, further: 8 };
/** Attempts under way get this long to finish at a stop, so that few are made twice. */
const GRACE_MS = 2000;
const LOG_INTERVAL_MS = 10_000;

export interface SenderParts {
  /** Those of these requests that are still pending, oldest first. */
  pendingAmong: (ids: string[]) => Promise<WaitingRequest[]>;
  retrySeconds: readonly number[];
  logger: Logger;
  /** Called when there is room for another attempt. */
  onRoom: () => void;
}

/** Works through one channel's queue, with one attempt at a time for each person. */
export class Sender {
  /** Notifications since this process started, by what became of them. `failed` counts each attempt. */
  readonly counts = { delivered: 0, failed: 0, abandoned: 0, dropped: 0, skipped: 0 };
  private readonly attempts = { first: new Set<Promise<void>>(), further: new Set<Promise<void>>() };
  private isStopping = false;
  private loggedAt = -Infinity;

  constructor(
    readonly channel: Channel,
    readonly queue: Queue,
    private readonly parts: SenderParts,
  ) {}

  /** Begins what is due, as far as there is room. It does not wait for any recipient. */
  async beginDue(): Promise<boolean> {
    let hasBegun = false;
    for (const kind of ['first', 'further'] as const) {
      const running = this.attempts[kind];
      const hasRoom = () => running.size < SLOTS[kind] && !this.isStopping;
      for (const person of hasRoom() ? await this.queue.duePeople(kind) : []) {
        if (!hasRoom()) break;
        const lease = await this.queue.lease(person);
        if (!lease) continue;
        if (this.isStopping) return this.queue.settle(lease, [], [], 0).then(() => false);
        const attempt = this.tell(lease)
          .catch((error: unknown) => this.warn({ error }))
          .finally(() => {
            running.delete(attempt);
            this.parts.onRoom();
          });
        running.add(attempt);
        hasBegun = true;
      }
    }
    return hasBegun;
  }

  async stop(): Promise<void> {
    this.isStopping = true;
    const cutOff = setTimeout(() => this.channel.close(), GRACE_MS);
    await Promise.all([...this.attempts.first, ...this.attempts.further]);
    clearTimeout(cutOff);
    this.channel.close();
  }

  private async tell(lease: Lease): Promise<void> {
    const queued = await this.queue.under(lease, this.channel.requestsPerMessage);
    // Another replica may have made its attempt between the look and the lease.
    const batch = queued.some(({ dueAt }) => dueAt <= Date.now()) ? queued : [];
    const requests = batch.length > 0 ? await this.parts.pendingAmong(batch.map(({ id }) => id)) : [];
    const sent = batch.filter(({ id }) => requests.some((request) => request.id === id));
    const [first, ...more] = requests;
    const delivery: Delivery = first ? await this.channel.send([first, ...more]) : { result: 'skipped' };
    // An attempt that the stop has cut off is not the recipient's failure.
    if (delivery.result === 'failed' && this.isStopping) return this.queue.settle(lease, [], [], 0);

    const later = delivery.result === 'failed' ? this.retriesOf(sent, delivery) : [];
    const done = batch.filter(({ id }) => !later.some((each) => each.id === id)).map(({ id }) => id);
    await this.queue.settle(lease, done, later, this.quietAfter(delivery));
    this.counts[delivery.result] += sent.length;
    this.counts.dropped += batch.length - sent.length;
    if (delivery.result === 'failed') {
      this.counts.abandoned += sent.length - later.length;
      this.warn({ requestId: first?.id, cause: delivery.error });
    }
  }

  /** A mailbox that does not exist is left alone for as long as one that does, so an agent cannot cause a run of bounces. */
  private quietAfter(delivery: Delivery): number {
    if (delivery.result === 'failed' && !delivery.isPermanent) return delivery.pauseMs ?? 0;
    return delivery.result === 'skipped' ? 0 : this.channel.quietMs;
  }

  private retriesOf(sent: Queued[], { error, isPermanent }: Delivery & { result: 'failed' }): Queued[] {
    const failure = { error, now: Date.now(), random: Math.random() };
    return sent.flatMap(({ id, retry: before }) => {
      const retry = afterFailure(before, failure, isPermanent ? [] : this.parts.retrySeconds);
      return retry.dueAt === null ? [] : [{ id, dueAt: retry.dueAt, retry }];
    });
  }

  private warn(about: object): void {
    if (performance.now() < this.loggedAt + LOG_INTERVAL_MS) return;
    this.loggedAt = performance.now();
    this.parts.logger.warn({ channel: this.channel.name, ...about }, 'a notification failed');
  }
}
