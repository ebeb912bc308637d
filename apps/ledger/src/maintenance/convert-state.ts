import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'kysely';
import { Refusal } from '#hacp';
import { insertAll, isSqlite, StorageError } from '#sql';
import { scrub, type State } from '#storage';
import { PSEUDONYM_KEY, readDataKey, SECRET_TABLES, type StateCipher } from '../config/kms/index.js';

const TABLES = sql.raw(SECRET_TABLES.join());
const PAGE = 1024;
/** A Postgres session outlives its client by a moment. */
const SESSIONS_END_MS = 3000;

export interface Conversion {
  from: StateCipher;
  to: StateCipher;
  /** The wrapped data key of `to`, if it has one. */
  dataKey?: string;
}

/** Wraps or unwraps every secret in the state, in one transaction. It refuses while a replica has the state open. */
export async function convertState(state: State, { from, to, dataKey }: Conversion): Promise<void> {
  await requireAlone(state);
  await state.transaction().execute(async (tx) => {
    // A write that waits for these locks meets the triggers afterwards, which refuse it if it is in the old form.
    if (!isSqlite(tx)) await sql`lock table data_key, ${TABLES} in exclusive mode`.execute(tx);
    if (Boolean(await readDataKey(tx)) === (dataKey !== undefined))
      throw new Refusal('TARGET_IN_USE', 'another command has just changed how the secrets are stored');
    if (dataKey === undefined) await tx.deleteFrom('data_key').execute();
    else await tx.insertInto('data_key').values({ id: 1, wrapped: dataKey, scrubbed: 0 }).execute();

    await convertSessions(tx, from, to);
    for (const { id, settings } of await tx.selectFrom('webhooks').select(['id', 'settings']).execute()) {
      const converted = to.wrapSettings(id, from.unwrapSettings(id, settings));
      await tx.updateTable('webhooks').set({ settings: converted }).where('id', '=', id).execute();
    }
    for (const { secret } of await tx.selectFrom('pseudonym_key').select('secret').execute()) {
      const converted = to.wrap(PSEUDONYM_KEY, from.unwrap(PSEUDONYM_KEY, secret));
      await tx.updateTable('pseudonym_key').set({ secret: converted }).execute();
    }
  });
}

/** Removes what is left of the clear secrets outside the tables' rows. No replica starts until this has been done. */
export async function scrubState(state: State): Promise<void> {
  // Postgres's statistics hold samples of each column.
  await (isSqlite(state) ? sql`vacuum` : sql`analyze ${TABLES}`).execute(state);
  await scrub(state);
  await state.updateTable('data_key').set({ scrubbed: 1 }).execute();
}

/** A row's name changes with its form, so a converted row may come up again. It is then passed over. */
async function convertSessions(tx: State, from: StateCipher, to: StateCipher): Promise<void> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const page = tx.selectFrom('coop_sessions').selectAll().orderBy('session').limit(PAGE);
    const rows: Awaited<ReturnType<typeof page.execute>> = await page.where('session', '>', after).execute();
    after = rows.at(-1)?.session;
    const old = rows.filter(({ session }) => !to.ownsRowName(session));
    if (old.length === 0) continue;
    const names = old.map(({ session }) => session);
    await tx.deleteFrom('coop_sessions').where('session', 'in', names).execute();
    await insertAll(
      tx,
      'coop_sessions',
      old.map((row) => to.wrapSession(from.unwrapSession(row))),
    );
  }
}

async function requireAlone(state: State): Promise<void> {
  if (await (isSqlite(state) ? lockFile(state) : hasNoOtherSessions(state))) return;
  throw new Refusal(
    'TARGET_IN_USE',
    'a ledger is running on these stores: stop every replica, and run this again',
  );
}

/** SQLite grants this lock only if no other connection has the file open, and keeps it until this one closes. */
async function lockFile(state: State): Promise<boolean> {
  await sql`pragma locking_mode = exclusive`.execute(state);
  try {
    await state.transaction().execute(() => Promise.resolve());
    return true;
  } catch (error) {
    if (error instanceof StorageError && (error.cause as { code?: string }).code === 'SQLITE_BUSY')
      return false;
    throw error;
  }
}

/** An idle replica may have no session, and so go unseen. The triggers keep that one from doing harm. */
async function hasNoOtherSessions(state: State): Promise<boolean> {
  const others = sql`select 1 from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()
    and application_name in ('hacp-ledger', current_setting('application_name'))`;
  for (const end = Date.now() + SESSIONS_END_MS; Date.now() < end; await sleep(100))
    if ((await others.execute(state)).rows.length === 0) return true;
  return false;
}
