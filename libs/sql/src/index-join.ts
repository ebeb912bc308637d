import { sql, SqliteIntrospector, type Kysely, type RawBuilder } from 'kysely';

type Sql = RawBuilder<unknown>;

export const isSqlite = <T>(db: Kysely<T>): boolean => db.introspection instanceof SqliteIntrospector;

export interface IndexJoin {
  /** A table or a bracketed query, with its alias. It is read once. */
  each: Sql;
  /** The table to look into for each of those rows. */
  table: Sql;
  /** Must fit one index only. Write other comparisons of an indexed column as `+column`, which no index serves. */
  on: Sql;
  select: Sql;
}

/**
 * A join that is always run as one index look-up for each row. Left to itself, a planner whose statistics are missing
 * or old, as they are right after a bulk load, may read one side again for every row of the other.
 */
export const indexJoin = (sqlite: boolean, { each, table, on, select }: IndexJoin): Sql =>
  sqlite
    ? sql`select ${select} from ${each} cross join ${table} where ${on}`
    : // `offset 0` keeps Postgres from merging the subquery into the join, and then reordering it.
      sql`select found.* from ${each} cross join lateral (select ${select} from ${table} where ${on} offset 0) found`;

/** The same as one clause, for a query that joins several tables in a fixed order. */
export const lookUpJoin = (sqlite: boolean, table: string, alias: string, on: Sql): Sql =>
  sqlite
    ? sql`cross join ${sql.table(table)} ${sql.raw(alias)} on ${on}`
    : sql`cross join lateral (select * from ${sql.table(table)} ${sql.raw(alias)} where ${on} offset 0) ${sql.raw(alias)}`;
