import type { LogView, StoredEvent } from '../../../core/index.js';

/**
 * The entries that were appended together. The findings change once for each batch, however many batches are judged
 * at a time, so they are the same on every replica and after a rebuild.
 */
export interface Batch {
  events: StoredEvent[];
  /** The log's size before it. */
  start: number;
  /** The log as it was after it. */
  log: LogView;
  recordedAt: string;
}

/** Records that are read and judged together. Few, since each may be large. */
export const RECORDS_AT_ONCE = 64;
