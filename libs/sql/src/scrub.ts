import { sql, type Kysely } from 'kysely';
import { StorageError, type Dependency } from './error.js';
import { isSqlite } from './index-join.js';

/** Makes SQLite drop the old page images in its write-ahead log, which would still hold what was deleted. */
export async function scrubDatabase<T>(db: Kysely<T>, role: Dependency): Promise<void> {
  if (!isSqlite(db)) return;
  const { rows } = await sql<{ busy: number }>`pragma wal_checkpoint(TRUNCATE)`.execute(db);
  if (rows[0]?.busy) throw new StorageError(role, 'another process keeps the write-ahead log busy');
}
