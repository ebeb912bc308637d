import { sql } from 'kysely';
import { digestOf } from '#hacp';
import type { Migrations } from '#sql';

// Text that callers choose is stored as JSON, since Postgres cannot hold every character. Times are milliseconds.

export interface PeopleTables {
  /** What invites have said of a person. */
  people: { person_hash: string; organization: string | null; email: string | null };
  /** An invite and, once it is spent, the device that spent it. The ledger alone says whether that is enrolled. */
  invites: {
    secret_hash: string;
    person_hash: string;
    person: string;
    issuer: 'operator' | 'person';
    created_at: number;
    /** Until when it can be spent. After that, until when its device can be admitted. */
    expires_at: number;
    device: string | null;
  };
}

export const PEOPLE_MIGRATIONS: Migrations = {
  '002-people': ({ count }) => [
    sql`create table people (person_hash text primary key, organization text, email text)`,
    sql`create table invites (
      secret_hash text primary key,
      person_hash text not null,
      person text not null,
      issuer text not null,
      created_at ${count} not null,
      expires_at ${count} not null,
      device text
    )`,
    sql`create index invites_by_person on invites (person_hash)`,
  ],
};

/** An id can be too long for an index, and a secret must not be stored. */
export const hashOf = (text: string): string => digestOf(text);
