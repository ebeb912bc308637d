import { Migrator, sql, type Kysely, type RawBuilder } from 'kysely';

/** The few column types that SQL dialects spell differently. */
export interface ColumnTypes {
  bytes: RawBuilder<unknown>;
  /** 64 bits. As a SQLite primary key it is the row id, and so needs no index of its own. */
  count: RawBuilder<unknown>;
  /** Follows a table's columns, to store its rows in the order of its primary key where the dialect can. */
  clustered?: RawBuilder<unknown>;
}

/** Steps by name, run in order and once each. A released step never changes. */
export type Migrations = Record<string, (types: ColumnTypes) => RawBuilder<unknown>[]>;

/** Names of our own, since a receiver's database may have Kysely migrations too. */
const BOOKKEEPING = { migrationTableName: 'hacp_migration', migrationLockTableName: 'hacp_migration_lock' };

/** Brings a database up to date, or fails if a later release has migrated it further. */
export async function migrate<T>(
  db: Kysely<T>,
  types: ColumnTypes,
  steps: Migrations,
  schema?: string,
): Promise<void> {
  const migrations = Object.entries(steps).map(([name, statements]) => {
    const up = async (tx: Kysely<unknown>) => {
      for (const statement of statements(types)) await statement.execute(tx);
    };
    return [name, { up }] as const;
  });
  const provider = { getMigrations: () => Promise.resolve(Object.fromEntries(migrations)) };
  const { error } = await new Migrator({
    db,
    provider,
    migrationTableSchema: schema,
    ...BOOKKEEPING,
  }).migrateToLatest();
  if (error) throw error as Error;
}

export const SQLITE_TYPES: ColumnTypes = {
  bytes: sql`blob`,
  count: sql`integer`,
  clustered: sql`without rowid`,
};
export const POSTGRES_TYPES: ColumnTypes = { bytes: sql`bytea`, count: sql`bigint` };
