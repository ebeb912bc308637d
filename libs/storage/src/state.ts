import { sql, type Kysely } from 'kysely';
import { scrubDatabase, type Migrations } from '#sql';
import { dataKeyMigration } from './data-key-migration.js';

/** What the log cannot give back, and `rebuild` therefore never touches. */
export interface StateTables {
  /** Every checkpoint signed. `previous` is unique, so the rows form one chain however many replicas write. */
  checkpoints: { size: number; previous: number; root: Uint8Array; note: string; signed_at: number };
  /** One row: the latest time at which a scheduled revocation has been reported as in force. */
  clock: { reached: number };
  /** `details` is JSON. The token itself is kept nowhere. */
  tokens: { id: string; hash: Uint8Array; details: string };
  /** One row, once sign-in has been set up: the key from which submitters' pseudonyms are made. */
  pseudonym_key: { id: number; secret: Uint8Array };
  /** Those whose tokens from the identity provider are refused. `details` is JSON. */
  sign_in_blocks: { id: string; details: string };
  /** Bookmarks by name, such as how much of the feed has gone to Kafka. `value` is JSON. */
  bookmarks: { name: string; value: string };
  /** A Co-Op session by the digest of its id. Erasing it sets `secret` to null. `owner` is JSON. */
  coop_sessions: { session: string; secret: Uint8Array | null; owner: string };
  /**
   * One row if the secrets are wrapped: the key that encrypts them, as Vault wrapped it. `scrubbed` is 1 once no free page
   * holds them in clear.
   */
  data_key: { id: number; wrapped: string; scrubbed: number };
  /** Legal holds, in the order placed. `details` and `released` are JSON. */
  holds: { position: number; id: string; details: string; released: string | null };
  /** The steps of confirmed erasures that are not logged yet, in the order of `id`. `step` is JSON. */
  erasure_queue: { id: string; queued_at: number; stage: 'queued' | 'begun' | 'checked'; step: string };
  /** Which replica runs each subscription. `renewal` is a random value that changes while the holder is alive. */
  leases: { name: string; holder: string; renewal: string };
  /** The followers of the feed. `held` is the count that one last reported, and `name` is JSON. */
  mirrors: {
    id: string;
    token: string;
    name: string | null;
    held: number | null;
    stopped: 0 | 1;
    heard_at: number;
    expires_at: number;
  };
  /** The replicas that have started and not stopped, each with the last roll call that it heard, and its answer as JSON. */
  replicas: { id: string; name: string; heard: string; answer: string | null };
  /**
   * Each text but `id` is JSON. `settings` holds the URL and the secrets. `epoch` rises whenever an operator changes
   * `progress`, so that the replica that delivers starts again from there and does not overwrite it.
   */
  webhooks: {
    id: string;
    settings: string;
    disabled: string | null;
    epoch: number;
    progress: string;
    history: string;
  };
}

/**
 * The tables that a copy of the state takes along, each with the column that orders it. Leases end with their replicas,
 * and mirrors report again.
 * A running ledger is copied in this order. Cursors come before the checkpoints, so that none points past the copy's
 * last entry. Co-Op keys come after them, so that the copy has the key of every entry that they cover.
 */
export const STATE_TABLES: {
  [Table in Exclude<keyof StateTables, 'leases' | 'mirrors' | 'replicas'>]: keyof StateTables[Table] & string;
} = {
  // First, since it decides which form of a secret the other tables accept.
  data_key: 'id',
  bookmarks: 'name',
  webhooks: 'id',
  erasure_queue: 'id',
  checkpoints: 'size',
  clock: 'reached',
  tokens: 'id',
  pseudonym_key: 'id',
  sign_in_blocks: 'id',
  coop_sessions: 'session',
  holds: 'position',
};

/** Makes SQLite drop the old page images in its write-ahead log, which would still hold a destroyed key. */
export const scrub = (state: State): Promise<void> => scrubDatabase(state, 'state');

export async function readBookmark<T>(state: State, name: string): Promise<T | undefined> {
  const row = await state.selectFrom('bookmarks').select('value').where('name', '=', name).executeTakeFirst();
  return row && (JSON.parse(row.value) as T);
}

export async function writeBookmark(state: State, name: string, content: unknown): Promise<void> {
  const value = JSON.stringify(content);
  await state
    .insertInto('bookmarks')
    .values({ name, value })
    .onConflict((row) => row.column('name').doUpdateSet({ value }))
    .execute();
}

export type State = Kysely<StateTables>;

export const STATE_MIGRATIONS: Migrations = {
  '001-state': ({ bytes, count }) => [
    sql`create table checkpoints (size ${count} primary key, previous ${count} not null unique, root ${bytes} not null,
      note text not null, signed_at ${count} not null)`,
    sql`create table clock (reached ${count} not null)`,
    sql`insert into clock values (0)`,
    sql`create table tokens (id text primary key, hash ${bytes} not null unique, details text not null)`,
  ],
  '002-bookmarks': () => [sql`create table bookmarks (name text primary key, value text not null)`],
  '003-coop': ({ bytes }) => [
    sql`create table coop_sessions (session text primary key, secret ${bytes}, owner text not null)`,
  ],
  '004-leases': () => [
    sql`create table leases (name text primary key, holder text not null, renewal text not null)`,
  ],
  '005-webhooks': ({ count }) => [
    sql`create table webhooks (id text primary key, settings text not null, disabled text, epoch ${count} not null,
      progress text not null, history text not null)`,
  ],
  '006-sign-in': ({ bytes, count }) => [
    sql`create table pseudonym_key (id ${count} primary key, secret ${bytes} not null)`,
    sql`create table sign_in_blocks (id text primary key, details text not null)`,
  ],
  '007-data-key': dataKeyMigration,
  '008-mirrors': ({ count }) => [
    sql`create table mirrors (id text primary key, token text not null, name text, held ${count},
      stopped integer not null, heard_at ${count} not null, expires_at ${count} not null)`,
    sql`create index mirrors_by_token on mirrors (token)`,
  ],
  '009-replicas': () => [
    sql`create table replicas (id text primary key, name text not null, heard text not null, answer text)`,
  ],
  '010-erasure': ({ count }) => [
    sql`create table holds (position ${count} primary key, id text not null unique, details text not null, released text)`,
    sql`create table erasure_queue (id text primary key, queued_at ${count} not null, stage text not null, step text not null)`,
  ],
};
