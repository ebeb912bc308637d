export type Dependency =
  'event store' | 'read models' | 'state' | 'receiver' | 'approvals store' | 'MCP store';

/** A store could not be reached, or could not do what was asked. After a write, the outcome is unknown. */
export class StorageError extends Error {
  override readonly name = 'StorageError';

  /** `advice` is the cause in our own words, with its cure. Unlike the message it names no host or user, so anyone may be told. */
  constructor(
    readonly dependency: Dependency,
    cause: unknown,
    readonly advice?: string,
  ) {
    const why = cause instanceof Error ? cause.message || cause.name : String(cause);
    super(`${dependency}: ${advice === undefined || advice === why ? why : `${advice} (${why})`}`, { cause });
  }
}

/** A fault that we found ourselves, and can explain in full. */
export const storageFault = (dependency: Dependency, advice: string): StorageError =>
  new StorageError(dependency, advice, advice);
