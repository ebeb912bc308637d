import { sql } from 'kysely';
import { isSqlite, lookUpJoin } from '#sql';
import { FIELDS, type Field } from './fields.js';
import { partsOf, type IndexRange } from './range.js';
import type { Sql } from './subqueries.js';
import { stepOf, type Writing } from './term-writer.js';

/** Adds what a Receipt and its envelope say about each other. They arrive in either order, so the second adds it. */
export async function writePairs(writing: Writing): Promise<void> {
  const { db, pause } = writing;
  const field = (name: Field) => sql.lit(FIELDS[name]);
  for (const range of partsOf(writing, stepOf(db))) {
    const pairs = pairsIn(isSqlite(db), range);
    await sql`insert into aliases (idx, receipt, ref)
      select since, receipt, ref from (${pairs}) pairs where ref <> receipt_ref on conflict do nothing`.execute(
      db,
    );
    await pause();
    await sql`insert into terms (field, term, idx, since) with pairs as materialized (${pairs})
      select ${field('agent')}, agent, receipt, since from pairs
      union all select ${field('actionType')}, action_type, receipt, since from pairs
      union all select ${field('receiver')}, receiver, envelope, min(since) from pairs group by receiver, envelope
      on conflict do nothing`.execute(db);
    await pause();
  }
}

/** The pairs of a Receipt and its envelope of which the later lies in a range. `since` is its index. */
function pairsIn(sqlite: boolean, { start, end }: IndexRange): Sql {
  const half = (later: string, kind: string, earlier: string, field: Field, term: string) => sql`
    select ${sql.ref(`${later}.idx`)} as since, receipt.idx as receipt, receipt.ref as receipt_ref, receipt.signer as receiver,
      envelope.idx as envelope, envelope.ref, envelope.signer as agent, envelope.action_type
    from (select * from entries where idx >= ${start} and idx < ${end} and kind = ${sql.lit(kind)}) ${sql.raw(later)}
    ${lookUpJoin(sqlite, 'terms', 't', sql`t.field = ${sql.lit(FIELDS[field])} and t.term = ${sql.ref(term)} and t.idx < ${sql.ref(`${later}.idx`)}`)}
    ${lookUpJoin(sqlite, 'entries', earlier, sql`${sql.ref(`${earlier}.idx`)} = t.idx`)}
    where envelope.kind = 'action-envelope'`;
  return sql`${half('receipt', 'receipt', 'envelope', 'digest', 'receipt.action')}
    union all ${half('envelope', 'action-envelope', 'receipt', 'action', 'envelope.digest')}`;
}
