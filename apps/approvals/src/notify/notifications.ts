import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Logger } from 'pino';
import { digestOf } from '#hacp';
import { Addresses, Collectors, LOGGER } from '#service';
import { Jobs } from '../jobs.js';
import { SETTINGS, type Settings } from '../settings.js';
import { DATABASE, type Database } from '../store/database.js';
import type { Channel } from './channel.js';
import { CHANNELS } from './channels.js';
import { collectNotifications } from './metrics.js';
import { pendingAmong } from './pending.js';
import { deleteLeftovers, Queue } from './queue.js';
import { Sender } from './sender.js';

/** How often the store is asked for what other replicas have queued, and for retries that have come due. */
const POLL_MS = 500;
const TIDY_MS = 600_000;

/** Tells people that a request is waiting, on each channel that is set up. */
@Injectable()
export class Notifications implements OnModuleDestroy {
  private readonly senders: Sender[] = [];

  constructor(
    @Inject(CHANNELS) private readonly channels: Channel[],
    @Inject(DATABASE) db: Database,
    @Inject(SETTINGS) { notifyRetrySeconds: retrySeconds }: Settings,
    @Inject(LOGGER) logger: Logger,
    addresses: Addresses,
    jobs: Jobs,
    metrics: Collectors,
  ) {
    for (const channel of channels) {
      const sender: Sender = new Sender(channel, new Queue(db, channel.name), {
        pendingAmong: (ids) => pendingAmong(db, ids, addresses.publicUrl),
        retrySeconds,
        logger,
        onRoom: jobs.every(`notifications by ${channel.name}`, POLL_MS, () => sender.beginDue()),
      });
      this.senders.push(sender);
    }
    jobs.every('tidying notifications', TIDY_MS, () => deleteLeftovers(db));
    collectNotifications(metrics, this.senders);
  }

  /** Call it in the transaction that stores the request, so that there is never one without the other. It sends nothing. */
  async add(tx: Database, { id, person }: { id: string; person: string }): Promise<void> {
    if (this.channels.length === 0) return;
    const now = Date.now();
    const row = { request_id: id, person_hash: digestOf(person), created_at: now, due_at: now };
    await tx
      .insertInto('notifications')
      .values(this.channels.map(({ name }) => ({ channel: name, ...row })))
      .execute();
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.senders.map((sender) => sender.stop()));
  }
}
