import { run, type StorageError } from '#sql';
import { SqlEventStore } from './sql-event-store.js';

const UNIQUE_VIOLATION = '23505';

const APPEND = `
  insert into events (revision, data)
  select $1::bigint + n - 1, data from unnest($2::bytea[]) with ordinality as batch (data, n)
  where (select coalesce(max(revision), -1) from events) = $1::bigint - 1`;

const OVERWRITE = `
  update events set data = changed.data from unnest($1::bigint[], $2::bytea[]) as changed (revision, data)
  where events.revision = changed.revision and events.revision = any($1::bigint[])`;

export class PostgresEventStore extends SqlEventStore {
  /** One statement. A rival append that is still in flight makes it wait on the primary key, and then conflict. */
  override async append(size: number, events: readonly Uint8Array[]): Promise<'appended' | 'conflict'> {
    try {
      return (await run(this.db, APPEND, size, events)).numAffectedRows ? 'appended' : 'conflict';
    } catch (error) {
      if (((error as StorageError).cause as { code?: string } | undefined)?.code === UNIQUE_VIOLATION)
        return 'conflict';
      throw error;
    }
  }

  override async overwrite(events: readonly { index: number; data: Uint8Array }[]): Promise<void> {
    await run(
      this.db,
      OVERWRITE,
      events.map(({ index }) => index),
      events.map(({ data }) => data),
    );
  }
}
