import { isErased, type LogView, type StoredEvent } from '../../../core/index.js';

/**
 * The entries that were appended together. The findings change once for each batch, however many batches are judged
 * at a time, so they are the same on every replica and after a rebuild.
 */
export interface Batch {
  /** Without those that are erased. */
  events: StoredEvent[];
  /** The log's size before it. */
  start: number;
  /** The log as it was after it. */
  log: LogView;
  recordedAt: string;
}

/** The events at some indexes, without those that are erased. The judge treats these as if they had never been logged. */
export const eventsLeft = async (log: LogView, indexes: readonly number[]): Promise<StoredEvent[]> =>
  (await log.eventsOrErased(indexes)).flatMap((event) => (isErased(event) ? [] : event));

/** Records that are read and judged together. Few, since each may be large. */
export const RECORDS_AT_ONCE = 64;
