import { sql } from 'kysely';
import type { Migrations } from '#sql';

/** No earlier release logs an erasure, so the rows that are there stay as they are. */
export const erasureMigration: Migrations[string] = ({ bytes, count }) => [
  sql`alter table progress add column erasure ${count} not null default 0`,
  sql`alter table entries add column erasure ${count}`,
  sql`create index entries_erased on entries (erasure) where erasure is not null`,
  sql`create index budget_facts_idx on budget_facts (idx)`,
  sql`create table erased_ids (idx ${count} not null, id ${bytes} not null, entry ${count} not null,
    decision ${count} not null, cutoffs text)`,
  sql`create index erased_ids_idx on erased_ids (idx)`,
  sql`create index erased_ids_id on erased_ids (id)`,
  sql`create index erased_ids_entry on erased_ids (decision, entry)`,
  sql`create index erased_ids_closing on erased_ids (decision) where cutoffs is null`,
];
