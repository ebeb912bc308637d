import { Kysely, PostgresDialect, sql } from 'kysely';
import { StorageError, storageFault, type Dependency } from './error.js';
import { migrate, POSTGRES_TYPES, type Migrations } from './migrate.js';
import { poolOf, SCHEMAS } from './postgres-pool.js';

const MIGRATION_LOCK = 0x68616370;
const STATEMENT_MS = 12_000;
/** Building an index on a large log takes a while, and so does waiting for the replica that builds it. */
const MIGRATION_MS = 30 * 60_000;

/** Opens one role's schema, creating and migrating it. With `discard`, it starts empty. */
export async function openPostgres<T>(
  url: string,
  role: Dependency,
  migrations: Migrations,
  discard = false,
): Promise<Kysely<T>> {
  const open = (statementMs: number) =>
    new Kysely<T>({ dialect: new PostgresDialect({ pool: poolOf(url, role, statementMs) }) });
  const db = open(MIGRATION_MS);
  const schema = SCHEMAS[role];
  try {
    // Replicas that start together take turns. The lock ends with its connection.
    await db.connection().execute(async (connection) => {
      await requireSessions(connection, db, role);
      await sql`select pg_advisory_lock(${MIGRATION_LOCK})`.execute(connection);
      const { rows } = await sql`select 1 from pg_namespace where nspname = ${schema}`.execute(connection);
      if (rows.length === 0) await sql`create schema ${sql.id(schema)}`.execute(connection);
      if (discard) await dropTables(connection, schema);
      await migrate(db, POSTGRES_TYPES, migrations, schema);
      await sql`select pg_advisory_unlock(${MIGRATION_LOCK})`.execute(connection);
    });
  } catch (error) {
    throw error instanceof StorageError ? error : new StorageError(role, error);
  } finally {
    await db.destroy();
  }
  return open(STATEMENT_MS);
}

/** The schema stays, since a role that owns it may have no right to create it again. */
async function dropTables<T>(db: Kysely<T>, schema: string): Promise<void> {
  const { rows } = await sql<{
    name: string;
  }>`select tablename as name from pg_tables where schemaname = ${schema}`.execute(db);
  if (rows.length > 0)
    await sql`drop table ${sql.join(rows.map(({ name }) => sql.id(schema, name)))} cascade`.execute(db);
}

/**
 * Behind a pooler in transaction mode, two idle clients are served by one session, or one client by several. Settings
 * such as `synchronous_commit` would then reach the wrong client.
 */
async function requireSessions<T>(one: Kysely<T>, other: Kysely<T>, role: Dependency): Promise<void> {
  const pids: (number | undefined)[] = [];
  for (const db of [one, other, one])
    pids.push((await sql<{ pid: number }>`select pg_backend_pid() as pid`.execute(db)).rows[0]?.pid);
  if (pids[0] === pids[1] || pids[0] !== pids[2])
    throw storageFault(role, 'a pooler shares Postgres sessions among clients: set its pool_mode to session');
}
