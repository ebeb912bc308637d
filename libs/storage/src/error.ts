export type Dependency = 'event store' | 'read models' | 'state' | 'receiver';

/** A store could not be reached, or could not do what was asked. After a write, the outcome is unknown. */
export class StorageError extends Error {
  override readonly name = 'StorageError';

  constructor(
    readonly dependency: Dependency,
    cause: unknown,
  ) {
    const why = cause instanceof Error ? cause.message || cause.name : String(cause);
    super(`${dependency}: ${why}`, { cause });
  }
}

/** The store turned an append down outright, so this attempt stored nothing. */
export class AppendRefused extends StorageError {}
