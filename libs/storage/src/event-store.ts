export interface Head {
  size: number;
  /** The event at `size - 1`. */
  last?: Uint8Array;
}

/** The log's one source of truth: a gapless sequence of events, each kept as the exact bytes given. */
export interface EventStore {
  /** The most that one append may carry. */
  readonly maxAppendBytes: number;

  /** The end of the log, confirmed: it covers every append that any writer completed before this call. */
  head(): Promise<Head>;

  /** The events at these indexes, in the order asked. It throws if one is missing. */
  read(indexes: readonly number[]): Promise<Uint8Array[]>;

  /**
   * Stores all of the events durably if the log holds exactly `size`, and otherwise none. If it throws, they may
   * have been stored, or be stored yet: call it again with the same arguments until it answers.
   */
  append(size: number, events: readonly Uint8Array[]): Promise<'appended' | 'conflict'>;

  close(): Promise<void>;
}

/** The indexes from `start` up to, not including, `end`. */
export const range = (start: number, end: number): number[] =>
  Array.from({ length: Math.max(0, end - start) }, (_, i) => start + i);
