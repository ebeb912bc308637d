import type { Kysely } from 'kysely';
import { execute, hasTable, type ScrubSteps } from './scrub-steps.js';
import { run } from './statements.js';

// Copies a SQLite table to fresh pages while it is in use, as online schema changes do: triggers keep the copy up to
// date, and one short transaction swaps the two. VACUUM would do the same, but keeps every writer out until it ends.

const COPY = 'scrub_copy';
/** What is left of a table that has been replaced. It is emptied in steps, since `drop table` would be one long one. */
export const DISCARDED = 'scrub_discarded';
const TRIGGERS = ['insert', 'update', 'delete'] as const;
/** Two indexes cannot share a name, and none can be renamed. So a copy's indexes gain this suffix, or lose it. */
const SUFFIX = '_scrubbed';

interface Shape {
  /** The columns that order the table, and those that a copy must take along, as SQL. */
  key: string[];
  columns: string[];
  definition: string;
  indexes: { name: string; sql: string }[];
  triggers: { name: string; sql: string }[];
}

/** Leaves the table with the same rows, indexes and triggers, in none of the pages that it had. */
export async function rewriteTable<T>(steps: ScrubSteps<T>, table: string): Promise<void> {
  do await copyAndSwap(steps, table);
  while ((await steps.once((tx) => shapeOf(tx, table))).indexes.some(({ name }) => name.endsWith(SUFFIX)));
}

/** Removes what an interrupted rewrite has left. Its copy is not finished instead, since it may hold rows that were deleted since. */
export async function discardLeftovers<T>(steps: ScrubSteps<T>): Promise<void> {
  await dropDiscarded(steps);
  if (!(await steps.once((tx) => hasTable(tx, COPY)))) return;
  await steps.once(async (tx) => {
    await dropTriggers(tx);
    await execute(tx, `alter table ${COPY} rename to ${DISCARDED}`);
  });
  await dropDiscarded(steps);
}

async function copyAndSwap<T>(steps: ScrubSteps<T>, table: string): Promise<void> {
  const shape = await steps.once((tx) => shapeOf(tx, table));
  const [key, columns] = [shape.key.join(), shape.columns.join()];
  const lastCopied = `(select ${key} from ${COPY} order by ${shape.key.map((name) => `${name} desc`).join()} limit 1)`;
  await steps.once(async (tx) => {
    for (const statement of copyDefinitions(table, shape, lastCopied)) await execute(tx, statement);
  });

  // A crash in here leaves the table as it was, and a copy that the triggers keep true.
  await steps.repeat(async (tx, limit) => {
    const isBegun = (await execute(tx, `select 1 from ${COPY} limit 1`)).rows.length > 0;
    const rest = `from "${table}" ${isBegun ? `where (${key}) > ${lastCopied}` : ''} order by ${key}`;
    const copied = await execute(
      tx,
      `insert into ${COPY} (${columns}) select ${columns} ${rest} limit ${limit}`,
    );
    if (Number(copied.numAffectedRows) === limit) return true;
    await dropTriggers(tx);
    for (const { name } of shape.triggers) await execute(tx, `drop trigger "${name}"`);
    // Otherwise the triggers of other tables that name this one would follow it to its new name.
    await execute(tx, 'pragma legacy_alter_table = on');
    await execute(tx, `alter table "${table}" rename to ${DISCARDED}`);
    await execute(tx, `alter table ${COPY} rename to "${table}"`);
    await execute(tx, 'pragma legacy_alter_table = off');
    for (const trigger of shape.triggers) await execute(tx, trigger.sql);
    return false;
  });
  await dropDiscarded(steps);
}

/** The triggers pass on only changes to rows that have been copied, so that the copy is filled in order. */
function copyDefinitions(table: string, shape: Shape, lastCopied: string): string[] {
  const of = (row: string, names: string[]) => names.map((name) => `${row}.${name}`).join();
  const remove = `delete from ${COPY} where (${shape.key.join()}) = (${of('old', shape.key)});`;
  const add = `insert into ${COPY} (${shape.columns.join()}) select ${of('new', shape.columns)}
    where (${of('new', shape.key)}) < ${lastCopied};`;
  const bodies = { insert: add, update: remove + add, delete: remove };
  return [
    `create table ${COPY} ${shape.definition.slice(shape.definition.indexOf('('))}`,
    ...shape.indexes.map(({ name, sql: text }) => {
      const other = name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : name + SUFFIX;
      const unique = /^create unique/i.test(text) ? 'unique' : '';
      return `create ${unique} index "${other}" on ${COPY} ${text.slice(text.indexOf('('))}`;
    }),
    ...TRIGGERS.map((on) => `create trigger scrub_${on} after ${on} on "${table}" begin ${bodies[on]} end`),
  ];
}

async function dropDiscarded<T>(steps: ScrubSteps<T>): Promise<void> {
  if (!(await steps.once((tx) => hasTable(tx, DISCARDED)))) return;
  const key = (await steps.once((tx) => shapeOf(tx, DISCARDED))).key.join();
  await steps.repeat(async (tx, limit) => {
    const first = `select ${key} from ${DISCARDED} order by ${key} limit ${limit}`;
    const deleted = await execute(tx, `delete from ${DISCARDED} where (${key}) in (${first})`);
    if (Number(deleted.numAffectedRows) === limit) return true;
    await execute(tx, `drop table ${DISCARDED}`);
    return false;
  });
}

async function shapeOf<T>(db: Kysely<T>, table: string): Promise<Shape> {
  const { rows: objects } = await run<{ type: string; name: string; sql: string }>(
    db,
    'select type, name, sql from sqlite_schema where tbl_name = $1 and sql is not null',
    table,
  );
  const { rows } = await run<{ name: string; type: string; pk: number }>(
    db,
    'select name, type, pk from pragma_table_info($1) order by pk',
    table,
  );
  const definition = objects.find(({ type }) => type === 'table')?.sql;
  if (definition === undefined) throw new RangeError(`there is no table ${table}`);
  const namesOf = (some: typeof rows) => some.map(({ name }) => `"${name}"`);
  const primary = rows.filter(({ pk }) => pk > 0);
  const isOrderedByPrimary =
    /without rowid\s*$/i.test(definition) ||
    (primary.length === 1 && /^integer$/i.test(primary[0]?.type ?? ''));
  return {
    key: isOrderedByPrimary ? namesOf(primary) : ['rowid'],
    columns: isOrderedByPrimary ? namesOf(rows) : ['rowid', ...namesOf(rows)],
    definition,
    indexes: objects.filter(({ type }) => type === 'index'),
    triggers: objects.filter(({ type }) => type === 'trigger'),
  };
}

async function dropTriggers<T>(tx: Kysely<T>): Promise<void> {
  for (const on of TRIGGERS) await execute(tx, `drop trigger scrub_${on}`);
}
