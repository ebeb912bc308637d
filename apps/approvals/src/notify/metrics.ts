import { shared, type Collectors, type Sample } from '#service';
import type { Sender } from './sender.js';

/** The counter is this replica's. The gauges are about the shared queue, so every replica gives the same. */
export function collectNotifications(metrics: Collectors, senders: readonly Sender[]): void {
  metrics.labelled(
    'counter',
    'notifications_total',
    'Notifications, by what became of them. Each failed attempt counts',
    ['channel', 'result'],
    () =>
      senders.flatMap(({ channel, counts }) =>
        Object.entries(counts).map(([result, count]): Sample => [{ channel: channel.name, result }, count]),
      ),
  );
  const backlogs = shared(() =>
    Promise.all(
      senders.map(async ({ channel, queue }) => ({ channel: channel.name, ...(await queue.backlog()) })),
    ),
  );
  metrics.labelled(
    'gauge',
    'notifications_queued',
    'Notifications that are yet to be sent',
    ['channel'],
    async () => (await backlogs()).map(({ channel, count }) => [{ channel }, count]),
  );
  metrics.labelled(
    'gauge',
    'notifications_oldest_seconds',
    'The age of the oldest of them',
    ['channel'],
    async () =>
      (await backlogs()).map(({ channel, oldestAt }) => [
        { channel },
        oldestAt === null ? 0 : Math.max(0, Date.now() - oldestAt) / 1000,
      ]),
  );
}
