import type { WebhookEvent } from '#api';
import type { Retry } from '#webhooks';
import type { Message } from './messages.js';

/** A queue takes no more events while it holds this many. The rest stay in the log, so none is ever dropped. */
export const QUEUE_CAPACITY = 100;

export interface Queued extends Message {
  retry?: Retry;
}

/** Every event before `cursor` has been delivered or is in `queued`. */
export interface QueueState {
  event: WebhookEvent;
  cursor: string;
  queued: Queued[];
  /** Nothing is sent before this time, because the endpoint asked for that. */
  pausedUntil: number;
}

/**
 * How far a webhook has got, with a queue for each kind of event. It is stored as one value, so going on from any
 * stored copy, however old, can repeat events but cannot lose one.
 */
export interface Progress {
  queues: QueueState[];
  /** When the endpoint last took an event. */
  acceptedAt: number;
}

export const startingAt = (size: number, events: readonly WebhookEvent[]): Progress => ({
  queues: events.map((event) => ({ event, cursor: String(size), queued: [], pausedUntil: 0 })),
  acceptedAt: 0,
});

/** How many entries have all their events before a cursor. An item's own cursor may stand among its entry's events. */
export const entriesBefore = (cursor: string): number =>
  parseInt(cursor, 10) - (cursor.includes('.') ? 1 : 0);

export const isAbandoned = ({ retry }: Queued): boolean => retry?.dueAt === null;

export const failedIn = ({ queues }: Progress): (Message & { retry: Retry; pausedUntil: number })[] =>
  queues.flatMap(({ queued, pausedUntil }) =>
    queued.flatMap(({ retry, ...message }) => (retry ? [{ ...message, retry, pausedUntil }] : [])),
  );

/** The first entry whose events are still to be delivered. Abandoned events are counted apart. */
export const firstUndelivered = ({ queues }: Progress): number =>
  Math.min(
    ...queues.flatMap(({ cursor, queued }) => [
      entriesBefore(cursor),
      ...queued.filter((each) => !isAbandoned(each)).map(({ index }) => index),
    ]),
  );

/** One event that the endpoint rejects while it takes others is no reason to stop. */
export function reasonToDisable({ queues, acceptedAt }: Progress): string | undefined {
  for (const { event, queued } of queues) {
    const abandoned = queued.filter(isAbandoned);
    const unanswered = abandoned.find(({ retry }) => retry && retry.firstAt > acceptedAt);
    if (unanswered) return `retries exhausted, with nothing delivered meanwhile: ${unanswered.retry?.error}`;
    if (abandoned.length >= QUEUE_CAPACITY)
      return `retries exhausted for ${abandoned.length} ${event} events`;
  }
  return undefined;
}

/** A queue that has not reached `index` stays where it is, so that a replay never skips anything. */
export const rewound = (progress: Progress, index: number): Progress =>
  withEachQueue(progress, ({ cursor, queued }) => ({
    cursor: entriesBefore(cursor) < index ? cursor : String(index),
    queued: queued.filter((each) => each.index < index),
  }));

export const withRetriesReset = (progress: Progress): Progress =>
  withEachQueue(progress, ({ queued }) => ({
    queued: queued.map(({ retry, ...message }) => message),
    pausedUntil: 0,
  }));

export const withoutFailed = (progress: Progress): Progress =>
  withEachQueue(progress, ({ queued }) => ({ queued: queued.filter(({ retry }) => !retry) }));

export const withEachQueue = (
  progress: Progress,
  change: (queue: QueueState) => Partial<QueueState>,
): Progress => ({
  ...progress,
  queues: progress.queues.map((queue) => ({ ...queue, ...change(queue) })),
});
