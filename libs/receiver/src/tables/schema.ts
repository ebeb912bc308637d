import { sql } from 'kysely';
import { createRotationTable, type Migrations } from '#sql';
import type { ActionState } from '../actions/stored-action.js';
import type { OutboxItem } from '../outbox.js';

export interface Tables {
  hacp_cursors: { name: string; value: string };
  hacp_nonces: { digest: string; expires_at: number };
  hacp_outbox: OutboxItem & { due_at: number };
  hacp_actions: {
    digest: string;
    verifier: string;
    state: ActionState;
    holder: string;
    due_at: number;
    json: string;
  };
}

export const MIGRATIONS: Migrations = {
  '001-receiver': ({ count }) => [
    sql`create table hacp_nonces (digest text primary key, expires_at ${count} not null)`,
    sql`create index hacp_nonces_expiry on hacp_nonces (expires_at)`,
    sql`create table hacp_outbox (digest text primary key, json text not null, attempts integer not null,
      refusal text, due_at ${count} not null)`,
    sql`create index hacp_outbox_due on hacp_outbox (due_at)`,
  ],
  '002-actions': ({ count }) => [
    sql`create table hacp_actions (digest text primary key, verifier text not null, state text not null,
      holder text not null, due_at ${count} not null, json text not null)`,
    sql`create index hacp_actions_due on hacp_actions (state, due_at)`,
  ],
  '003-rotations': createRotationTable,
  '004-cursors': () => [sql`create table hacp_cursors (name text primary key, value text not null)`],
};
