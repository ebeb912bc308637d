import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { EventStore } from './event-store.js';
import { READ_MODEL_MIGRATIONS, type ReadModels } from './read-models.js';
import { EVENT_MIGRATIONS, SqlEventStore } from './sql/sql-event-store.js';
import { deleteSqlite, openSqlite } from './sql/sqlite.js';
import { STATE_MIGRATIONS, type State } from './state.js';

export interface StoreLocations {
  dataDir: string;
}

export class Stores {
  constructor(
    readonly events: EventStore,
    readonly readModels: ReadModels,
    readonly state: State,
  ) {}

  /** Opens and migrates all three stores. With `discardReadModels`, those start empty. */
  static async open({ dataDir }: StoreLocations, { discardReadModels = false } = {}): Promise<Stores> {
    const file = (name: string) => {
      mkdirSync(dataDir, { recursive: true, mode: 0o700 });
      return join(dataDir, `${name}.db`);
    };
    if (discardReadModels) deleteSqlite(file('read-models'));
    return new Stores(
      new SqlEventStore(await openSqlite(file('events'), 'event store', EVENT_MIGRATIONS)),
      await openSqlite(file('read-models'), 'read models', READ_MODEL_MIGRATIONS),
      await openSqlite(file('state'), 'state', STATE_MIGRATIONS),
    );
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.events.close(), this.readModels.destroy(), this.state.destroy()]);
  }
}
