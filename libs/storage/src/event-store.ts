import { StorageError } from '#sql';

/** The store turned an append down outright, so this attempt stored nothing. */
export class AppendRefused extends StorageError {}

/** The append is over a limit that the store's server sets, so sending it again is of no use. */
export class AppendTooLarge extends AppendRefused {}

export interface Head {
  size: number;
  /** The event at `size - 1`. */
  last?: Uint8Array;
}

/** The log's one source of truth: a gapless sequence of events, each kept as the exact bytes given. */
export interface EventStore {
  /** The most that one append may carry. */
  readonly maxAppendBytes: number;

  /** A setting of the store's that keeps some records out, once one has been met. */
  readonly warning?: string;

  /** The end of the log, confirmed: it covers every append that any writer completed before this call. */
  head(): Promise<Head>;

  /** The events at these indexes, in the order asked. It throws if one is missing. */
  read(indexes: readonly number[]): Promise<Uint8Array[]>;

  /** Events from `start` on and before `end`: one at least, and no more after the one that reaches `maxBytes`. */
  readRun?(start: number, end: number, maxBytes: number): Promise<Uint8Array[]>;

  /**
   * Stores all of the events durably if the log holds exactly `size`, and otherwise none. If it throws, they may
   * have been stored, or be stored yet: call it again with the same arguments until it answers.
   */
  append(size: number, events: readonly Uint8Array[]): Promise<'appended' | 'conflict'>;

  /** Replaces events with shorter ones, all or none. A store may pad them with spaces. Absent if it cannot be changed. */
  overwrite?(events: readonly { index: number; data: Uint8Array }[]): Promise<void>;

  /** Removes from its files every older copy of what was overwritten. It awaits `pause` between short steps. */
  scrub?(pause?: () => Promise<void>): Promise<void>;

  close(): Promise<void>;
}

/** The indexes from `start` up to, not including, `end`. */
export const range = (start: number, end: number): number[] =>
  Array.from({ length: Math.max(0, end - start) }, (_, i) => start + i);

const RUN_EVENTS = 1024;
const RUN_BYTES = 4 * 1024 * 1024;

/** The next few events from `start`, before `end`. How many depends on their size, so that memory stays bounded. */
export const readFrom = (store: EventStore, start: number, end: number): Promise<Uint8Array[]> =>
  store.readRun?.(start, Math.min(end, start + RUN_EVENTS), RUN_BYTES) ??
  store.read(range(start, Math.min(end, start + 32)));
