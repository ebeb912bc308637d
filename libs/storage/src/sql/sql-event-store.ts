import { sql, type Kysely } from 'kysely';
import { insertAll, run, selectIn, StorageError, type Migrations } from '#sql';
import { range, type EventStore, type Head } from '../event-store.js';

interface EventRow {
  revision: number;
  data: Uint8Array;
}

export interface EventTables {
  events: EventRow;
}

export const EVENT_MIGRATIONS: Migrations = {
  '001-events': ({ bytes, count }) => [
    sql`create table events (revision ${count} primary key, data ${bytes} not null)`,
  ],
};

/** The event store as one SQL table. */
export class SqlEventStore implements EventStore {
  readonly maxAppendBytes = 4 * 1024 * 1024;

  constructor(protected readonly db: Kysely<EventTables>) {}

  async head(): Promise<Head> {
    const { rows } = await run<EventRow>(this.db, 'select * from events order by revision desc limit 1');
    return rows[0] ? { size: rows[0].revision + 1, last: rows[0].data } : { size: 0 };
  }

  async read(indexes: readonly number[]): Promise<Uint8Array[]> {
    const rows = await selectIn<EventRow>(
      this.db,
      (list) => `select * from events where revision in ${list}`,
      indexes,
    );
    const found = new Map(rows.map(({ revision, data }) => [revision, data]));
    return indexes.map((index) => {
      const event = found.get(index);
      if (!event) throw new StorageError('event store', `event ${index} is missing`);
      return event;
    });
  }

  async readRun(start: number, end: number, maxBytes: number): Promise<Uint8Array[]> {
    const text =
      'select length(data) as bytes from events where revision >= $1 and revision < $2 order by revision';
    const { rows } = await run<{ bytes: number }>(this.db, text, start, end);
    let total = 0;
    const last = rows.findIndex(({ bytes }) => (total += bytes) >= maxBytes);
    return this.read(range(start, last < 0 ? end : start + last + 1));
  }

  append(size: number, events: readonly Uint8Array[]): Promise<'appended' | 'conflict'> {
    return this.db.transaction().execute(async (tx) => {
      const { rows } = await run<{ last: number | null }>(tx, 'select max(revision) as last from events');
      if ((rows[0]?.last ?? -1) !== size - 1) return 'conflict';
      await insertAll(
        tx,
        'events',
        events.map((data, i) => ({ revision: size + i, data })),
      );
      return 'appended';
    });
  }

  close(): Promise<void> {
    return this.db.destroy();
  }
}
