import { sql, type Kysely } from 'kysely';
import { isPostgresUrl, openDatabase, type Migrations } from '#sql';

export interface Tables {
  /** The fingerprint that each tool had when it was first seen. */
  pins: { target: string; fingerprint: string };
  /** The envelope that stands for each call of a client that sends none. */
  calls: {
    call_key: string;
    audience: string;
    tool_key: string;
    action_digest: string;
    envelope: string;
    review_id: string | null;
    dispatched_at: number | null;
    /** When the same call stops being a repeat. It is null until the call is settled. */
    ends_at: number | null;
    created_at: number;
  };
  /** The latest proposal for each tool. */
  proposals: { tool_key: string; idempotency_key: string; request: string; id: string | null };
}

export type Database = Kysely<Tables>;

const MIGRATIONS: Migrations = {
  '001-mcp': ({ count }) => [
    sql`create table pins (target text primary key, fingerprint text not null)`,
    sql`create table calls (call_key text not null, audience text not null, tool_key text not null, action_digest text not null,
      envelope text not null, review_id text, dispatched_at ${count}, ends_at ${count}, created_at ${count} not null,
      primary key (call_key, audience))`,
    sql`create index calls_by_end on calls (ends_at, created_at)`,
    sql`create table proposals (tool_key text primary key, idempotency_key text not null, request text not null, id text)`,
  ],
  '002-sent-proposals': () => [sql`update proposals set request = 'null' where id is not null`],
};

/** It stands beside the receiver's store: a second SQLite file, or a second schema in the same Postgres database. */
export const openMcpDatabase = (store: string): Promise<Database> =>
  openDatabase(isPostgresUrl(store) ? store : store.replace(/(\.db)?$/, '.mcp.db'), 'MCP store', MIGRATIONS);
