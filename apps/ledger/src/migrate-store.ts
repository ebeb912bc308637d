import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { sql } from 'kysely';
import { equalBytes } from '#bytes';
import { digestOf, Refusal } from '#hacp';
import {
  insertAll,
  range,
  readBookmark,
  STATE_TABLES,
  Stores,
  writeBookmark,
  type EventStore,
  type State,
  type StoreLocations,
} from '#storage';
import type { Checkpoint } from '#tlog';
import type { Config } from './config/config.js';
import { copySecrets, loadSigningKey } from './config/secrets.js';
import { openLog, type OpenOptions } from './log/open-log.js';
import { FENCE, SignedHistory } from './log/signed-history.js';
import { requireLog } from './rebuild.js';

/**
 * Copies a log and its state to other stores. The old ones are fenced, so that they never sign again, even under a
 * server that is still running. After a failure it can be run again, and goes on where it stopped.
 */
export async function migrateStore(
  config: Config,
  to: StoreLocations,
  options: OpenOptions = {},
): Promise<Checkpoint> {
  await requireLog(config);
  loadSigningKey(config, true);
  const source = await Stores.open(config);
  try {
    const target = await Stores.open(to);
    try {
      await move(source, target, `migrate-store moved the log to ${fingerprint(to)}`, options);
      copySecrets(config, to.dataDir);
      return (await (await openLog(target, config, options)).latest()).checkpoint;
    } finally {
      await target.close();
    }
  } finally {
    await source.close();
  }
}

async function move(
  source: Stores,
  target: Stores,
  reason: string,
  { onProgress }: OpenOptions,
): Promise<void> {
  const [from, to] = [new SignedHistory(source.state), new SignedHistory(target.state)];
  const sharesState = await isSameState(source.state, target.state);
  const { fence = reason } = await from.inspect();
  if (fence !== reason) throw new Refusal('LOG_MOVED', `a second copy would be a fork: ${fence}`);
  if (!sharesState) {
    const taken = await to.inspect();
    if (taken.size > 0 && taken.fence === undefined) {
      // Either an earlier run got as far as the state, or this is some other ledger.
      if ((await from.inspect()).fence === reason) return;
      throw new Refusal('TARGET_IN_USE', 'the target holds a ledger that is in use');
    }
    await to.fence('migrate-store has not finished copying into them; run it again');
  }

  // Most of the copying is done while the source still serves.
  await copyEvents(source.events, target.events, onProgress);
  if ((await from.fence(reason)) !== reason)
    throw new Refusal('LOG_MOVED', 'another migration got there first');
  await copyEvents(source.events, target.events, onProgress);
  // With a shared state, the old event store stops by itself, as soon as it is behind the last checkpoint.
  await (sharesState ? from.unfence() : copyState(source.state, target.state));
}

/** Two URLs can name one database, so it asks the databases. */
async function isSameState(a: State, b: State): Promise<boolean> {
  const mark = randomUUID();
  await writeBookmark(a, 'migrate-store', mark);
  return (await readBookmark(b, 'migrate-store')) === mark;
}

async function copyEvents(
  source: EventStore,
  target: EventStore,
  onProgress: OpenOptions['onProgress'],
): Promise<void> {
  const { size: copied, last } = await target.head();
  const { size } = await source.head();
  const [expected] = last && copied <= size ? await source.read([copied - 1]) : [];
  if (last && !(expected && equalBytes(expected, last)))
    throw new Refusal('TARGET_IN_USE', "the target's event store holds another log");

  for (let next = copied; next < size;) {
    const events = await source.read(range(next, Math.min(size, next + 256)));
    while (events.length > 0) {
      let bytes = 0;
      const tooMuch = events.findIndex(
        (event, i) => (bytes += event.length + 100) > target.maxAppendBytes && i > 0,
      );
      const batch = events.splice(0, tooMuch < 0 ? events.length : tooMuch);
      if ((await target.append(next, batch)) === 'conflict')
        throw new Refusal('TARGET_IN_USE', 'something else is writing to the target');
      onProgress?.((next += batch.length), size);
    }
  }
}

/** One transaction, which also lifts the target's fence. */
function copyState(source: State, target: State): Promise<void> {
  return target.transaction().execute(async (tx) => {
    for (const [table, key] of Object.entries(STATE_TABLES)) {
      await sql`delete from ${sql.table(table)}`.execute(tx);
      for (let after = sql`true`; ;) {
        const page = sql<
          Record<string, unknown>
        >`select * from ${sql.table(table)} where ${after} order by ${sql.ref(key)} limit 2048`;
        const { rows } = await page.execute(source);
        if (rows.length === 0) break;
        await insertAll(tx, table, rows);
        after = sql`${sql.ref(key)} > ${rows.at(-1)?.[key]}`;
      }
    }
    await tx.deleteFrom('checkpoints').where('size', '=', FENCE).execute();
  });
}

/** Tells targets apart without holding their passwords. */
function fingerprint({ dataDir, eventStoreUrl, eventStream, databaseUrl }: StoreLocations): string {
  const places = [eventStoreUrl, databaseUrl].map(
    (url) => url?.replace(/\/\/[^/]*@|\?.*/g, '') ?? resolve(dataDir),
  );
  return `the stores with the fingerprint ${digestOf([...places, eventStream ?? null]).slice(7, 19)}`;
}
