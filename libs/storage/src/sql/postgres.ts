import { Kysely, PostgresDialect, sql, type PostgresPool, type PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { StorageError, type Dependency } from '../error.js';
import { migrate, POSTGRES_TYPES, type Migrations } from './database.js';

const SCHEMAS: Record<Dependency, string> = {
  'event store': 'ledger_events',
  'read models': 'ledger_read',
  state: 'ledger_state',
  receiver: 'hacp_receiver',
};
const MIGRATION_LOCK = 0x68616370;

/** Opens one role's schema, creating and migrating it. With `discard`, it starts empty. */
export async function openPostgres<T>(
  url: string,
  role: Dependency,
  migrations: Migrations,
  discard = false,
): Promise<Kysely<T>> {
  const db = new Kysely<T>({ dialect: new PostgresDialect({ pool: poolOf(url, role) }) });
  const schema = SCHEMAS[role];
  try {
    // Replicas that start together take turns.
    await db.connection().execute(async (connection) => {
      await sql`select pg_advisory_lock(${MIGRATION_LOCK})`.execute(connection);
      if (discard) await sql`drop schema if exists ${sql.id(schema)} cascade`.execute(connection);
      const { rows } = await sql`select 1 from pg_namespace where nspname = ${schema}`.execute(connection);
      if (rows.length === 0) await sql`create schema ${sql.id(schema)}`.execute(connection);
      await migrate(db, POSTGRES_TYPES, migrations, schema);
      await sql`select pg_advisory_unlock(${MIGRATION_LOCK})`.execute(connection);
    });
    return db;
  } catch (error) {
    await db.destroy();
    throw error instanceof StorageError ? error : new StorageError(role, error);
  }
}

function poolOf(connectionString: string, role: Dependency): PostgresPool {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    application_name: 'hacp-ledger',
    max: role === 'read models' ? 8 : 4,
    keepAlive: true,
    connectionTimeoutMillis: 4000,
    query_timeout: 15_000,
    // A replica that freezes in a transaction must not hold up the others for long.
    idle_in_transaction_session_timeout: 10_000,
  });
  // A connection that breaks while idle is dropped by the pool, and one in use fails its query.
  const ignore = () => undefined;
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));

  const checked = new WeakSet<pg.PoolClient>();
  const connect = async (): Promise<PostgresPoolClient> => {
    let client: pg.PoolClient | undefined;
    try {
      client = await pool.connect();
      if (!checked.has(client)) await prepareSession(client, role);
      checked.add(client);
      return guarded(client, role);
    } catch (error) {
      client?.release(true);
      throw new StorageError(role, error);
    }
  };
  return { connect, end: () => pool.end() };
}

/** Once for each connection is enough: a primary cannot become a standby without dropping them all. */
async function prepareSession(client: pg.PoolClient, role: Dependency): Promise<void> {
  // Every query here is written to walk an index. With stale statistics the planner would scan the whole log instead.
  await client.query(`set search_path = ${SCHEMAS[role]}; set jit = off;
    set enable_seqscan = off; set enable_hashjoin = off; set enable_mergejoin = off`);
  const { rows } = await client.query<{ standby: boolean; fsync: string; commit: string }>(
    `select pg_is_in_recovery() as standby, current_setting('fsync') as fsync, current_setting('synchronous_commit') as commit`,
  );
  if (rows[0]?.standby)
    throw new Error('the Postgres server is a standby, whose answers may be stale: name the primary');
  if (rows[0]?.fsync !== 'on')
    throw new Error('the Postgres server runs with fsync off, so nothing it stores is durable');
  if (role === 'read models') await client.query('set synchronous_commit = off');
  else if (rows[0].commit === 'off') await client.query('set synchronous_commit = on');
}

/** After a failure that the server did not report itself, such as a time-out, the connection is never used again. */
function guarded(client: pg.PoolClient, role: Dependency): PostgresPoolClient {
  let broken: StorageError | undefined;
  const query = async (text: string, parameters: unknown[]) => {
    if (broken) throw broken;
    try {
      return await client.query(text, parameters);
    } catch (cause) {
      const error = new StorageError(role, cause);
      if (!(cause instanceof pg.DatabaseError && cause.severity === 'ERROR')) broken = error;
      throw error;
    }
  };
  return { query: query as unknown as PostgresPoolClient['query'], release: () => client.release(broken) };
}
