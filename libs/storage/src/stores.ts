import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Kysely } from 'kysely';
import { isPostgresUrl, openDatabase, type Dependency, type Migrations } from '#sql';
import type { EventStore } from './event-store.js';
import { READ_MODEL_MIGRATIONS, type ReadModels } from './read-models.js';
import { PostgresEventStore } from './sql/postgres-event-store.js';
import { EVENT_MIGRATIONS, SqlEventStore } from './sql/sql-event-store.js';
import { STATE_MIGRATIONS, type State } from './state.js';

/** Whatever has no URL is a SQLite file in `dataDir`. */
export interface StoreLocations {
  dataDir: string;
  eventStoreUrl?: string;
  /** For EventStoreDB: the stream's name. */
  eventStream?: string;
  /** For the read models and the state. An event store on Postgres is the default. */
  databaseUrl?: string;
}

type Role = Exclude<Dependency, 'receiver' | 'approvals store' | 'MCP store'>;

const FILES: Record<Role, string> = {
  'event store': 'events.db',
  'read models': 'read-models.db',
  state: 'state.db',
};

export class Stores {
  constructor(
    readonly events: EventStore,
    readonly readModels: ReadModels,
    readonly state: State,
  ) {}

  /** Opens and migrates all three stores. With `discardReadModels`, those start empty. */
  static async open(at: StoreLocations, { discardReadModels = false } = {}): Promise<Stores> {
    const url = databaseUrlOf(at);
    const events = await openEventStore(at);
    let readModels: ReadModels | undefined;
    try {
      readModels = await openSql(url, at, 'read models', READ_MODEL_MIGRATIONS, discardReadModels);
      return new Stores(events, readModels, await openSql(url, at, 'state', STATE_MIGRATIONS));
    } catch (error) {
      await Promise.allSettled([events.close(), readModels?.destroy()]);
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.events.close(), this.readModels.destroy(), this.state.destroy()]);
  }
}

export async function openEventStore(at: StoreLocations): Promise<EventStore> {
  const { eventStoreUrl: url, eventStream = 'hacp-ledger' } = at;
  if (url && !isPostgresUrl(url))
    return new (await import('./esdb/esdb-event-store.js')).EsdbEventStore(url, eventStream);
  return new (url ? PostgresEventStore : SqlEventStore)(
    await openSql(url, at, 'event store', EVENT_MIGRATIONS),
  );
}

/** Opens the state alone, if there is one. It makes no file where there is none. */
export async function openState(at: StoreLocations): Promise<State | undefined> {
  const url = databaseUrlOf(at);
  return url || existsSync(sqliteFile(at, 'state')) ? openSql(url, at, 'state', STATE_MIGRATIONS) : undefined;
}

const databaseUrlOf = ({ databaseUrl, eventStoreUrl }: StoreLocations): string | undefined =>
  databaseUrl ?? (isPostgresUrl(eventStoreUrl) ? eventStoreUrl : undefined);

export const sqliteFile = ({ dataDir }: StoreLocations, role: Role): string => join(dataDir, FILES[role]);

async function openSql<T>(
  url: string | undefined,
  at: StoreLocations,
  role: Role,
  migrations: Migrations,
  discard = false,
): Promise<Kysely<T>> {
  if (!url) mkdirSync(at.dataDir, { recursive: true, mode: 0o700 });
  return openDatabase(url || sqliteFile(at, role), role, migrations, { discard });
}
