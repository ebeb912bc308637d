import { sql } from 'kysely';
import type { Migrations } from '#sql';

export interface NotifyTables {
  /** A request of which its person has yet to be told on a channel. `retry` is JSON, once an attempt has failed. */
  notifications: {
    channel: string;
    request_id: string;
    person_hash: string;
    created_at: number;
    due_at: number;
    retry: string | null;
  };
  /** Until `ends_at`, nobody but `holder` sends to the person. It covers an attempt, and the quiet time after it. */
  notification_leases: { channel: string; person_hash: string; holder: string; ends_at: number };
}

export const NOTIFY_MIGRATIONS: Migrations = {
  '003-notifications': ({ count }) => [
    sql`create table notifications (
      channel text not null,
      request_id text not null,
      person_hash text not null,
      created_at ${count} not null,
      due_at ${count} not null,
      retry text,
      primary key (channel, request_id)
    )`,
    sql`create index notifications_by_time on notifications (channel, due_at)`,
    sql`create index notifications_by_person on notifications (channel, person_hash, due_at)`,
    sql`create table notification_leases (
      channel text not null,
      person_hash text not null,
      holder text not null,
      ends_at ${count} not null,
      primary key (channel, person_hash)
    )`,
  ],
};
