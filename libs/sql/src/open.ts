import type { Kysely } from 'kysely';
import type { Dependency } from './error.js';
import type { Migrations } from './migrate.js';
import { deleteSqlite, openSqlite } from './sqlite.js';

export const isPostgresUrl = (url?: string): boolean => /^postgres(ql)?:/.test(url ?? '');

/** Opens and migrates one SQLite file, or one schema at a Postgres URL. With `discard`, it starts empty. */
export async function openDatabase<T>(
  fileOrUrl: string,
  role: Dependency,
  migrations: Migrations,
  { discard = false } = {},
): Promise<Kysely<T>> {
  if (isPostgresUrl(fileOrUrl))
    return (await import('./postgres.js')).openPostgres(fileOrUrl, role, migrations, discard);
  if (discard) deleteSqlite(fileOrUrl);
  return openSqlite(fileOrUrl, role, migrations);
}
