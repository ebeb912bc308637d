import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import type {
  Admin,
  Consumer,
  ConsumerRunConfig,
  EachBatchPayload,
  ITopicConfig,
  ProducerConfig,
} from 'kafkajs';
import { hideAborted } from './aborted.js';
import { registerCodecs } from './codecs.js';
import { fetchLocatingOversized, type FetchRequest, type FetchResponse } from './oversized-batch.js';

// Everything that is done because of a fault or a gap in kafkajs 2.2.4, which has had no release since 2023
// (https://github.com/tulios/kafkajs/issues/1603). Several of these reach into its source, so its version is pinned.

const require = createRequire(import.meta.url);
let isPatched = false;

/** Patches kafkajs for the whole process: it then does what it documents, and limits what a batch may decompress to. */
export function patchKafkajs(): void {
  // It unpacks only gzip, and any other codec stops a consumer for good. That is by design: https://kafka.js.org/docs/producing#compression
  registerCodecs();
  if (isPatched) return;
  isPatched = true;
  locateOversizedBatches();
  neverDeliverAborted();
  sleepWhenIdle();
}

/**
 * Its `filterAbortedMessages` takes the broker's list to be sorted by first offset, enters one transaction for each
 * message at most, and takes any message whose key is four zero bytes for an abort marker. Each of those delivers
 * aborted records. No upstream report was found. The rule is that of the Java client: https://github.com/apache/kafka/pull/2840
 */
function neverDeliverAborted(): void {
  wrapFetch(async (fetch, request) => {
    const answer = await fetch(request);
    for (const { partitions } of answer.responses) partitions.forEach(hideAborted);
    return answer;
  });
}

/** An error from a codec fails the whole fetch, and names no topic, partition or offset. */
function locateOversizedBatches(): void {
  wrapFetch(fetchLocatingOversized);
}

type Fetch = (request: FetchRequest) => Promise<FetchResponse>;

function wrapFetch(around: (fetch: Fetch, request: FetchRequest) => Promise<FetchResponse>): void {
  const { prototype } = require('kafkajs/src/broker') as { prototype: { fetch: Fetch } };
  const { fetch } = prototype;
  prototype.fetch = function (request) {
    return around(fetch.bind(this), request);
  };
}

/**
 * Each connection sets a timer of 1 ms again and again, even with no request waiting.
 * https://github.com/tulios/kafkajs/issues/1704 and https://github.com/tulios/kafkajs/issues/1751
 */
function sleepWhenIdle(): void {
  interface RequestQueue {
    pending: unknown[];
    scheduleCheckPendingRequests: (this: RequestQueue) => void;
  }
  const { prototype } = require('kafkajs/src/network/requestQueue') as { prototype: RequestQueue };
  const schedule = prototype.scheduleCheckPendingRequests;
  prototype.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) schedule.call(this);
  };
}

/**
 * After a batch of nothing but aborted messages and markers, it commits only if a threshold is set, so the lag sticks.
 * No report was found for kafkajs. Kafka's own, for the same fault: https://issues.apache.org/jira/browse/KAFKA-6607
 */
export const COMMIT_PAST_MARKERS: ConsumerRunConfig = { autoCommitThreshold: 1 };

/**
 * An idempotent producer rewinds its sequence number after a failed send, even one that the broker stored, and the
 * broker then drops the next batch as a duplicate. Readers here ignore repeats instead.
 * https://github.com/tulios/kafkajs/issues/598
 */
export const PLAIN_PRODUCER: ProducerConfig = { idempotent: false, maxInFlightRequests: 1 };

/**
 * `waitForLeaders` throws on the answer that KRaft gives just after a topic is made.
 * https://github.com/tulios/kafkajs/issues/1563 and https://github.com/tulios/kafkajs/issues/815
 */
export async function createTopic(admin: Admin, topic: ITopicConfig): Promise<void> {
  await admin.createTopics({ topics: [topic], waitForLeaders: false });
  await sleep(300);
}

/** It sends no heartbeat while a handler runs, by design: https://kafka.js.org/docs/consuming#eachbatch */
export async function withHeartbeats<T>(
  payload: EachBatchPayload,
  everyMs: number,
  work: Promise<T>,
): Promise<T> {
  // A rebalance makes a heartbeat fail, and shows again in the one after the handler.
  const timer = setInterval(() => void payload.heartbeat().catch(() => undefined), everyMs);
  return work.finally(() => clearInterval(timer));
}

/**
 * After some errors, such as a TypeError, a consumer stops for good and tells only this event.
 * https://github.com/tulios/kafkajs/issues/1299 and https://github.com/tulios/kafkajs/issues/1443
 */
export const crashOf = (consumer: Consumer): Promise<Error> =>
  new Promise((resolve) => consumer.on(consumer.events.CRASH, ({ payload }) => resolve(payload.error)));
