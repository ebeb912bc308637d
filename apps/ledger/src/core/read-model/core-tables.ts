import { insertAll, isSqlite, run, selectIn } from '#sql';
import type { LookupKey, ReadModels, ReadModelTables } from '#storage';
import { readModelsDamaged } from '../format/damage.js';
import type { Trees } from '../format/trees.js';
import { eraseCoreRows, type LoggedErasure } from './erased-rows.js';
import type { Progress } from './progress.js';
import type { IndexRange } from './range.js';

/** The tables of the core projection, with their columns' types in Postgres. */
const COLUMNS = {
  entries: {
    idx: 'bigint',
    kind: 'text',
    id: 'bytea',
    digest: 'bytea',
    signer: 'bytea',
    ref: 'bytea',
    action: 'bytea',
    verdict: 'text',
    action_type: 'bytea',
    nonce: 'bytea',
    claimed_at: 'bigint',
    recorded_at: 'bigint',
    hashes: 'bytea',
    erasure: 'bigint',
  },
  links: { idx: 'bigint', id: 'bytea', decision: 'bytea', parent: 'bytea', fact: 'text' },
  mentions: { idx: 'bigint', name: 'bytea', role: 'text' },
  keys: { idx: 'bigint', id: 'bytea', controller: 'bytea', material: 'bytea', fact: 'text' },
  status_facts: { idx: 'bigint', target: 'bytea', issuer: 'bytea', seq: 'bigint', fact: 'text' },
  budget_facts: { idx: 'bigint', name: 'bytea', fact: 'text' },
  erased_ids: { idx: 'bigint', id: 'bytea', entry: 'bigint', decision: 'bigint', cutoffs: 'text' },
} satisfies { [Table in keyof ReadModelTables]?: Record<keyof ReadModelTables[Table], string> };

type CoreTable = keyof typeof COLUMNS;

/** Rows to add, and the erasures that then take rows away. */
export type CoreRows = { [Table in CoreTable]: ReadModelTables[Table][] } & { erasures: LoggedErasure[] };

export const CORE_TABLES = Object.keys(COLUMNS) as CoreTable[];

const MOVE = `update progress set size = $1, edge = $2, feed_count = $3, feed_edge = $4, ledger_key = $5, erasure = $6
  where size = $7 and generation = $8`;

/**
 * Adds rows and moves the progress row, all or nothing. The move is a compare-and-set, so any replica may try it.
 * False if the read models are no longer at `from`.
 */
export async function writeCoreRows(
  db: ReadModels,
  from: Progress,
  { log, feed, ledgerKey, erasure }: Trees,
  parts: Iterable<CoreRows>,
): Promise<boolean> {
  const move = [
    log.size,
    log.toBytes(),
    feed.size,
    feed.toBytes(),
    ledgerKey,
    erasure,
    from.trees.log.size,
    from.generation,
  ];
  const [only] = Array.isArray(parts) && parts.length === 1 ? (parts as CoreRows[]) : [];
  if (only?.erasures.length === 0 && !isSqlite(db)) return writeInOneStatement(db, move, only);
  return db.transaction().execute(async (tx) => {
    if (!(await run(tx, MOVE, ...move)).numAffectedRows) return false;
    for (const rows of parts) {
      for (const table of CORE_TABLES) await insertAll(tx, table, rows[table]);
      for (const each of rows.erasures) await eraseCoreRows(tx, each);
    }
    return true;
  });
}

/** On Postgres each statement of a transaction would be a round trip, and a writer waits for all of them. */
async function writeInOneStatement(db: ReadModels, move: unknown[], rows: CoreRows): Promise<boolean> {
  const parameters = [...move];
  const inserts = CORE_TABLES.filter((table) => rows[table].length > 0).map((table) => {
    const arrays = Object.entries(COLUMNS[table]).map(([column, type]) => {
      const values = rows[table].map((row) => (row as Record<string, unknown>)[column]);
      return `$${parameters.push(values)}::${type}[]`;
    });
    return `new_${table} as (insert into ${table} (${Object.keys(COLUMNS[table]).join()})
      select * from unnest(${arrays.join()}) where exists (select from moved))`;
  });
  const text = `with moved as (${MOVE} returning 1), ${inserts.join()} select from moved`;
  return (await run(db, text, ...parameters)).rows.length > 0;
}

/** The stored rows of one table that a range of entries added. */
export async function readCoreRows(
  db: ReadModels,
  table: CoreTable,
  { start, end }: IndexRange,
): Promise<object[]> {
  return (await run<object>(db, `select * from ${table} where idx >= $1 and idx < $2`, start, end)).rows;
}

/** The lookup keys of the digests of a range of entries, in log order. */
export async function readDigests(db: ReadModels, { start, end }: IndexRange): Promise<LookupKey[]> {
  const text = 'select digest from entries where idx >= $1 and idx < $2 order by idx';
  const { rows } = await run<{ digest: LookupKey }>(db, text, start, end);
  if (rows.length !== end - start) throw readModelsDamaged(`lack some of the entries ${start} to ${end - 1}`);
  return rows.map(({ digest }) => digest);
}

/** The entries in a range that have one of these digests. No index serves it, so it reads the whole range. */
export function scanForDigests(
  db: ReadModels,
  { start, end }: IndexRange,
  digests: readonly LookupKey[],
): Promise<{ idx: number; name: LookupKey }[]> {
  const text = (list: string) =>
    `select idx, digest as name from entries where idx >= $1 and idx < $2 and digest in ${list}`;
  return selectIn(db, text, digests, [start, end]);
}
