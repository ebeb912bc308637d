import { sql } from 'kysely';
import type { Migrations } from '#sql';

export interface RequestTables {
  /** How far the service has read a list of the ledger's. */
  cursors: { name: string; value: string };
}

export const REQUEST_MIGRATIONS: Migrations = {
  '001-requests': () => [sql`create table cursors (name text primary key, value text not null)`],
};
