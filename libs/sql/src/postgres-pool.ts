import type { PostgresPool, PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { StorageError, storageFault, type Dependency } from './error.js';
import { preparedNameOf } from './statements.js';

export const SCHEMAS: Record<Dependency, string> = {
  'event store': 'ledger_events',
  'read models': 'ledger_read',
  state: 'ledger_state',
  receiver: 'hacp_receiver',
  'approvals store': 'hacp_approvals',
  'MCP store': 'hacp_gateway_mcp',
};

/** By SQLSTATE. */
const ADVICE: Record<string, string> = {
  '53100': "the Postgres server's disk is full",
  '25006': 'the Postgres database is read-only',
  '42501': 'the Postgres role lacks a privilege',
  '57014': 'a query took too long, or waited too long for a lock',
};

/** `statementMs` is enforced by the server, so that a query that nobody waits for any more does not keep its connection. */
export function poolOf(connectionString: string, role: Dependency, statementMs: number): PostgresPool {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  // No server setting goes in here: those travel as start-up parameters, which PgBouncer refuses.
  const pool = new pg.Pool({
    connectionString,
    types,
    application_name: 'hacp-ledger',
    max: role === 'read models' || role === 'approvals store' ? 8 : 4,
    keepAlive: true,
    connectionTimeoutMillis: 4000,
    // For when the network is gone, and the server's own time-out cannot be heard.
    query_timeout: statementMs + 3000,
  });
  // A connection that breaks while idle is dropped by the pool, and one in use fails its query.
  const ignore = () => undefined;
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));

  const checked = new WeakSet<pg.PoolClient>();
  const connect = async (): Promise<PostgresPoolClient> => {
    let client: pg.PoolClient | undefined;
    try {
      client = await pool.connect();
      if (!checked.has(client)) await prepareSession(client, role, statementMs);
      checked.add(client);
      return guarded(client, role);
    } catch (error) {
      client?.release(true);
      throw error instanceof StorageError ? error : new StorageError(role, error);
    }
  };
  return { connect, end: () => pool.end() };
}

/** Once for each connection is enough: a primary cannot become a standby without dropping them all. */
async function prepareSession(client: pg.PoolClient, role: Dependency, statementMs: number): Promise<void> {
  const { rows } = await client.query<{ standby: boolean; fsync: string; commit: string; encoding: string }>(
    `select pg_is_in_recovery() as standby, current_setting('fsync') as fsync,
      current_setting('synchronous_commit') as commit, current_setting('server_encoding') as encoding`,
  );
  const { standby, fsync, commit, encoding = '' } = rows[0] ?? {};
  if (standby)
    throw storageFault(
      role,
      'the Postgres server is a standby, whose answers may be stale: name the primary',
    );
  if (fsync !== 'on')
    throw storageFault(role, 'the Postgres server runs with fsync off, so nothing it stores is durable');
  // The event store holds only bytes. SQL_ASCII converts nothing, so it too gives back the text that it was given.
  if (role !== 'event store' && encoding !== 'UTF8' && encoding !== 'SQL_ASCII')
    throw storageFault(
      role,
      `the database's encoding is ${encoding}, which cannot hold every id: create it with ENCODING 'UTF8'`,
    );

  const settings = {
    search_path: SCHEMAS[role],
    statement_timeout: statementMs,
    // A replica that freezes in a transaction must not hold up the others for long.
    idle_in_transaction_session_timeout: 10_000,
    // Anything less than `on` acknowledges a write that a synchronous standby may lack. The read models can be rebuilt.
    synchronous_commit: role === 'read models' ? 'off' : commit === 'remote_apply' ? commit : 'on',
    // Every query here is written to walk an index. With stale statistics the planner would scan the whole log instead.
    jit: 'off',
    enable_seqscan: 'off',
    enable_hashjoin: 'off',
    enable_mergejoin: 'off',
  };
  await client.query(
    Object.entries(settings)
      .map(([name, value]) => `set ${name} = ${value}`)
      .join('; '),
  );
}

/** After a failure that the server did not report itself, such as a time-out, the connection is never used again. */
function guarded(client: pg.PoolClient, role: Dependency): PostgresPoolClient {
  let broken: StorageError | undefined;
  const query = async (text: string, parameters: unknown[]) => {
    if (broken) throw broken;
    try {
      return await client.query({ text, values: parameters, name: preparedNameOf(text) });
    } catch (cause) {
      const reported = cause instanceof pg.DatabaseError ? cause : undefined;
      const error = new StorageError(role, cause, ADVICE[reported?.code ?? '']);
      if (reported?.severity !== 'ERROR') broken = error;
      throw error;
    }
  };
  return { query: query as unknown as PostgresPoolClient['query'], release: () => client.release(broken) };
}
