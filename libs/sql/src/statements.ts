import { CompiledQuery, sql, type QueryResult, type RawBuilder } from 'kysely';

/** A database or a transaction. */
interface Executor {
  executeQuery<Row>(query: CompiledQuery<Row>): Promise<QueryResult<Row>>;
}

const MAX_LIST = 4096;
const MAX_ROWS = 256;

/** Each prepared statement takes memory on every connection. */
const MAX_PREPARED = 256;
const MAX_PREPARED_PARAMETERS = 600;
const preparedNames = new Map<string, string>();

/** A non-empty list for `in`. Padded to a power of two, so that few distinct statements need preparing. */
export const list = (values: readonly unknown[]): RawBuilder<unknown> => sql`(${sql.join(padded(values))})`;

/**
 * Runs a query over any number of values, in slices that both dialects accept. `text` is given a slice's
 * placeholders; `$1` onwards are the `fixed` parameters. It bypasses the query builder, which on the ledger's hot
 * paths costs more than the query.
 */
export async function selectIn<Row>(
  db: Executor,
  text: (placeholders: string) => string,
  values: readonly unknown[],
  fixed: readonly unknown[] = [],
): Promise<Row[]> {
  let rows: Row[] = [];
  for (const slice of slices(values, MAX_LIST)) {
    const all = padded(slice);
    rows = rows.concat(
      (await run<Row>(db, text(placeholders(fixed.length, all.length)), ...fixed, ...all)).rows,
    );
  }
  return rows;
}

/** Runs one statement whose text is fixed, with `$1` onwards in order. */
export function run<Row>(db: Executor, text: string, ...parameters: unknown[]): Promise<QueryResult<Row>> {
  if (
    parameters.length <= MAX_PREPARED_PARAMETERS &&
    preparedNames.size < MAX_PREPARED &&
    !preparedNames.has(text)
  )
    preparedNames.set(text, `s${preparedNames.size}`);
  return db.executeQuery<Row>(CompiledQuery.raw(text, parameters));
}

/**
 * The name of a statement that has been through `run`. Postgres parses and plans a named statement once for each
 * connection, and that is most of what a short one costs.
 */
export const preparedNameOf = (text: string): string | undefined => preparedNames.get(text);

/** Inserts any number of rows that have the same members. `onConflict` is a whole clause. */
export async function insertAll(
  db: Executor,
  table: string,
  rows: readonly object[],
  onConflict = '',
): Promise<void> {
  const columns = Object.keys(rows[0] ?? {});
  for (const slice of slices(rows, MAX_ROWS)) {
    const tuples = slice.map((_, i) => placeholders(i * columns.length, columns.length));
    const parameters: unknown[] = [];
    for (const row of slice)
      for (const column of columns) parameters.push((row as Record<string, unknown>)[column]);
    await db.executeQuery(
      CompiledQuery.raw(
        `insert into ${table} (${columns.join()}) values ${tuples.join()} ${onConflict}`,
        parameters,
      ),
    );
  }
}

export function* slices<T>(values: readonly T[], length: number): Generator<T[]> {
  for (let start = 0; start < values.length; start += length) yield values.slice(start, start + length);
}

/** Repeats the first value until the length is a power of two. */
export function padded(values: readonly unknown[]): unknown[] {
  const length = 2 ** Math.ceil(Math.log2(values.length));
  return [...values, ...Array<unknown>(length - values.length).fill(values[0])];
}

const tuples = new Map<number, string>();

/** A bracketed list of `count` parameters, numbered from `after + 1`. */
export function placeholders(after: number, count: number): string {
  const key = after * 2 * MAX_LIST + count;
  let tuple = tuples.get(key);
  if (!tuple)
    tuples.set(key, (tuple = `(${Array.from({ length: count }, (_, i) => `$${after + i + 1}`).join()})`));
  return tuple;
}
