import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Kysely } from 'kysely';
import { createRotationTable, openDatabase, type Migrations } from '#sql';
import { NOTIFY_MIGRATIONS, type NotifyTables } from '../notify/tables.js';
import { PEOPLE_MIGRATIONS, type PeopleTables } from '../people/tables.js';
import type { Settings } from '../settings.js';
import { REQUEST_MIGRATIONS, type RequestTables } from './request-tables.js';

/** Each module's tables. */
export type Tables = RequestTables & PeopleTables & NotifyTables;

/** Each module's migrations. They run in the order of their names, so a new one takes the next number. */
const MIGRATIONS: Migrations = {
  ...REQUEST_MIGRATIONS,
  ...PEOPLE_MIGRATIONS,
  ...NOTIFY_MIGRATIONS,
  '005-rotations': createRotationTable,
};

/** The store, or a transaction in it. SQLite has one connection, so inside a transaction use only the transaction. */
export type Database = Kysely<Tables>;
export const DATABASE = Symbol('Database');

export function openStore({ store, data }: Settings): Promise<Database> {
  if (store === undefined) mkdirSync(data, { recursive: true, mode: 0o700 });
  return openDatabase(store ?? join(data, 'approvals.db'), 'approvals store', MIGRATIONS);
}
