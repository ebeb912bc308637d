import { setTimeout as sleep } from 'node:timers/promises';
import { sql, type Kysely } from 'kysely';
import { StorageError, type Dependency } from './error.js';
import { isSqlite } from './index-join.js';
import { DISCARDED, discardLeftovers, rewriteTable } from './rewrite-table.js';
import { execute, LEASE, ScrubSteps, type Pause } from './scrub-steps.js';

/** The `user_version` of a file of the ledger's in which no page was ever freed without `secure_delete`. */
export const ALWAYS_SECURE = 1;

/** The ledger's large files, which no other program shares. */
export const isBulk = (role: Dependency): boolean => role === 'read models' || role === 'event store';

const LOG_ATTEMPTS = 50;

/** Makes SQLite drop the old page images in its write-ahead log, which would still hold what was deleted. */
export async function scrubDatabase<T>(db: Kysely<T>, role: Dependency): Promise<void> {
  if (!isSqlite(db)) return;
  if (await truncateLog(db)) return;
  throw logBusy(role);
}

/**
 * Leaves no trace in a SQLite file of the rows that were deleted from these tables. `secure_delete` is not enough, since
 * a row that moves to another page can leave a copy in the unused part of the old one. It works in short steps, and
 * after a crash it can be called again. Callers that share a file take turns. The tables must have no foreign keys. On Postgres it does nothing.
 */
export async function scrubTables<T>(
  db: Kysely<T>,
  role: Dependency,
  tables: readonly string[],
  pause: Pause = () => sleep(0),
): Promise<void> {
  if (!isSqlite(db)) return;
  await ScrubSteps.run(db, pause, async (steps) => {
    const isSecure = isBulk(role) && (await pragma(db, 'user_version')) === ALWAYS_SECURE;
    await discardLeftovers(steps);
    if (!isSecure) await zeroFreePages(steps);
    // A page that an earlier release freed may have gone to any table, with its old bytes.
    for (const table of isBulk(role) && !isSecure ? await steps.once(allTables) : tables)
      await rewriteTable(steps, table);
    if (isBulk(role)) await steps.once((tx) => execute(tx, `pragma user_version = ${ALWAYS_SECURE}`));
  });
  await truncateLogSoon(db, role, pause);
}

/** SQLite has no command for it, so a table takes all of them and gives them back. */
async function zeroFreePages<T>(steps: ScrubSteps<T>): Promise<void> {
  await steps.once((tx) => execute(tx, `create table ${DISCARDED} (filler blob)`));
  await steps.repeat(async (tx, pages) => {
    for (let i = Math.min(pages, await pragma(tx, 'freelist_count')); i > 0; i--)
      await execute(tx, `insert into ${DISCARDED} values (zeroblob(4000))`);
    return (await pragma(tx, 'freelist_count')) > 0;
  });
  await discardLeftovers(steps);
}

/** Waiting for another reader would hold up this thread, so it gives up at once and tries again. */
async function truncateLogSoon<T>(db: Kysely<T>, role: Dependency, pause: Pause): Promise<void> {
  for (let attempt = 0; attempt < LOG_ATTEMPTS; attempt++) {
    const isDone = await db.connection().execute(async (connection) => {
      const usual = await pragma(connection, 'busy_timeout');
      await execute(connection, 'pragma busy_timeout = 0');
      return truncateLog(connection).finally(() => execute(connection, `pragma busy_timeout = ${usual}`));
    });
    if (isDone) return;
    await sleep(100).then(pause);
  }
  throw logBusy(role);
}

async function truncateLog<T>(db: Kysely<T>): Promise<boolean> {
  const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(TRUNCATE)`.execute(db);
  return !rows[0]?.busy;
}

const logBusy = (role: Dependency) =>
  new StorageError(role, 'another process keeps the write-ahead log busy');

async function pragma<T>(db: Kysely<T>, name: string): Promise<number> {
  const { rows } = await execute<T, Record<string, number>>(db, `pragma ${name}`);
  return Object.values(rows[0] ?? {})[0] ?? 0;
}

async function allTables<T>(db: Kysely<T>): Promise<string[]> {
  const text = `select name from sqlite_schema where type = 'table' and name not like 'sqlite%' and name <> '${LEASE}'`;
  return (await execute<T, { name: string }>(db, text)).rows.map(({ name }) => name);
}
