import { createHash } from 'node:crypto';
import { sql, type Kysely } from 'kysely';
import type { Migrations } from './migrate.js';

/** The migration that makes the table of `rotationTable`. */
export const createRotationTable: Migrations[string] = () => [
  sql`create table hacp_rotations (digest text primary key, json text not null)`,
];

/** Keeps the rotations of the ledger's key that a service has followed. Rows are only added, so replicas may share it. */
export function rotationTable<T>(db: Kysely<T>) {
  return {
    async load(): Promise<unknown[]> {
      const { rows } = await sql<{ json: string }>`select json from hacp_rotations`.execute(db);
      return rows.map(({ json }) => JSON.parse(json) as unknown);
    },
    async save(steps: readonly object[]): Promise<void> {
      for (const json of steps.map((step) => JSON.stringify(step))) {
        const digest = createHash('sha256').update(json).digest('base64url');
        await sql`insert into hacp_rotations values (${digest}, ${json}) on conflict do nothing`.execute(db);
      }
    },
  };
}
