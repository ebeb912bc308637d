import { sql, type Kysely } from 'kysely';
import { insertAll, run, scrubTables, selectIn, StorageError, type Migrations } from '#sql';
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

  /** Each row keeps its length. SQLite then writes over it where it lies, and moves no other row, which could leave a copy. */
  overwrite(events: readonly { index: number; data: Uint8Array }[]): Promise<void> {
    const text = `update events set data = cast($1 || printf('%*s', max(0, length(data) - $2), '') as blob) where revision = $3`;
    return this.db.transaction().execute(async (tx) => {
      for (const { index, data } of events) await run(tx, text, data, data.length, index);
    });
  }

  /** Rows are only appended and never move, so a file that has always had `secure_delete` needs no rewriting. */
  scrub(pause?: () => Promise<void>): Promise<void> {
    return scrubTables(this.db, 'event store', [], pause);
  }

  close(): Promise<void> {
    return this.db.destroy();
  }
}
