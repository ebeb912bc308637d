import type { FetchedPartition } from './aborted.js';
import { MAX_BATCH_BYTES } from './codecs.js';
import { OverLimit } from './decompress.js';

/** As much of kafkajs's Fetch request and response as is needed here. */
export interface FetchRequest {
  topics: { topic: string; partitions: { partition: number; fetchOffset: string; maxBytes: number }[] }[];
  maxWaitTime?: number;
}
export interface FetchResponse {
  responses: { partitions: FetchedPartition[] }[];
}

/** It is never skipped, since that would lose its records. The consumer stops, and commits nothing past it. */
export class BatchTooLarge extends Error {
  override readonly name = 'BatchTooLarge';
  /** Tells kafkajs not to try again. */
  readonly retriable = false;

  constructor(topic: string, partition: number, offset: string) {
    super(
      `the batch at offset ${offset} of ${topic}, partition ${partition}, decompresses to over ${MAX_BATCH_BYTES / 2 ** 20} MiB, ` +
        "so consuming stops there: send its records again in smaller batches, and then move the group's offset past it",
    );
  }
}

/**
 * Fetches, and turns a batch that is over the limit into an error that says where it is. A codec is not told which
 * partition it is decoding, so each partition is then asked for its next batch alone. Until the oversized batch is next
 * in its partition, those are delivered as usual.
 */
export async function fetchLocatingOversized(
  fetch: (request: FetchRequest) => Promise<FetchResponse>,
  request: FetchRequest,
): Promise<FetchResponse> {
  try {
    return await fetch(request);
  } catch (error) {
    if (!(error instanceof OverLimit)) throw error;
  }
  const responses: FetchResponse['responses'] = [];
  for (const { topic, partitions } of request.topics) {
    for (const from of partitions) {
      // A broker sends the first batch whole, however small `maxBytes` is (KIP-74).
      const topics = [{ topic, partitions: [{ ...from, maxBytes: 1 }] }];
      const one = await fetch({ ...request, topics, maxWaitTime: 0 }).catch((error: unknown) => {
        throw error instanceof OverLimit ? new BatchTooLarge(topic, from.partition, from.fetchOffset) : error;
      });
      responses.push(...one.responses);
    }
  }
  return { responses };
}
