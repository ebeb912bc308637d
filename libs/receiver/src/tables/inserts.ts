import type { Kysely } from 'kysely';
import { placeholders, run } from '#sql';
import type { NewOutboxItem } from '../outbox.js';
import type { Tables } from './schema.js';

const PURGE_EVERY_MS = 60_000;
/** A nonce is kept this much longer than asked. The reference SDK asks for a minute less than it honours a Mandate. */
const MARGIN_MS = 5 * 60_000;
const DEADLOCK_DETECTED = '40P01';

export type NewItem = NewOutboxItem & { sortKey: string };

/** Sorting by the first digest keeps one caller's items in order. It is the envelope's, which a replay would repeat. */
export const withSortKey = (items: readonly NewOutboxItem[]): NewItem[] =>
  items.map(({ digest, json }) => ({ digest, json, sortKey: items[0]?.digest ?? '' }));

/** Gives the digests that were not there before. */
export const insertNonces = (db: Kysely<Tables>, rows: Tables['hacp_nonces'][]): Promise<Set<string>> =>
  writeRows(
    db,
    (values) =>
      `insert into hacp_nonces (digest, expires_at) values ${values} on conflict do nothing returning digest`,
    inLockOrder(rows, 'digest').map(({ digest, expires_at }) => [digest, expires_at]),
  );

export async function insertItems(db: Kysely<Tables>, items: NewItem[]): Promise<void> {
  await writeRows(
    db,
    (values) =>
      `insert into hacp_outbox (digest, json, attempts, due_at) values ${values} on conflict do nothing`,
    inLockOrder(items, 'sortKey').map(({ digest, json }) => [digest, json, 0, 0]),
  );
}

/** Runs one statement over a list of rows, and gives the digests that it returns. The query builder would cost more than the query. */
export async function writeRows(
  db: Kysely<Tables>,
  text: (values: string) => string,
  rows: unknown[][],
): Promise<Set<string>> {
  if (rows.length === 0) return new Set();
  const values = rows.map(({ length }, i) => placeholders(i * length, length)).join();
  const written = await run<{ digest: string }>(db, text(values), ...rows.flat());
  return new Set(written.rows.map(({ digest }) => digest));
}

/** On Postgres, two processes that wrote the same keys in different orders could deadlock. Equal keys keep their order. */
export const inLockOrder = <Key extends string, Row extends Record<Key, string>>(
  rows: Row[],
  key: Key,
): Row[] => rows.toSorted((a, b) => Number(a[key] > b[key]) - Number(a[key] < b[key]));

/** Writers that share keys in several tables can still deadlock. Postgres then rolls back just one of them. */
export const retryDeadlock = <T>(write: () => Promise<T>): Promise<T> =>
  write().catch((error: Error) => {
    if ((error.cause as { code?: string } | undefined)?.code !== DEADLOCK_DETECTED) throw error;
    return write();
  });

/** Deletes expired nonces, at most once a minute. */
export class NoncePurge {
  private purgedAt = 0;

  constructor(private readonly db: Kysely<Tables>) {}

  async runIfDue(): Promise<void> {
    const now = Date.now();
    if (now <= this.purgedAt + PURGE_EVERY_MS) return;
    this.purgedAt = now;
    await this.db
      .deleteFrom('hacp_nonces')
      .where('expires_at', '<', now - MARGIN_MS)
      .execute();
  }
}
