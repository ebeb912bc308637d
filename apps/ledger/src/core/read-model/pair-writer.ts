import { sql } from 'kysely';
import { isSqlite, lookUpJoin } from '#sql';
import { FIELDS, type Field } from './fields.js';
import { partsOf, type IndexRange } from './range.js';
import type { Sql } from './subqueries.js';
import { RECEIVER_KIND_LIST, stepOf, type Writing } from './term-writer.js';

/**
 * Adds what an envelope and each of its Receipts and extension records say about each other. They arrive in either
 * order, so the second adds it.
 */
export async function writePairs(writing: Writing): Promise<void> {
  const { db, pause } = writing;
  const field = (name: Field) => sql.lit(FIELDS[name]);
  for (const range of partsOf(writing, stepOf(db))) {
    const pairs = pairsIn(isSqlite(db), range);
    await sql`insert into aliases (idx, receipt, ref)
      select since, other, ref from (${pairs}) pairs where kind = 'receipt' and ref <> own_ref on conflict do nothing`.execute(
      db,
    );
    await pause();
    await sql`insert into terms (field, term, idx, since) with pairs as materialized (${pairs})
      select ${field('agent')}, agent, other, since from pairs where kind = 'receipt'
      union all select ${field('envelopeAgent')}, agent, other, since from pairs where kind <> 'receipt'
      union all select ${field('envelopeRef')}, ref, other, since from pairs where kind <> 'receipt'
      union all select ${field('actionType')}, action_type, other, since from pairs
      union all select ${field('receiver')}, signer, envelope, min(since) from pairs
        where kind in ${sql.raw(RECEIVER_KIND_LIST)} group by signer, envelope
      on conflict do nothing`.execute(db);
    await pause();
  }
}

/** The pairs of an envelope and an `other` entry that names it, of which the later lies in a range. `since` is its index. */
export function pairsIn(sqlite: boolean, { start, end }: IndexRange): Sql {
  const half = (later: string, isLater: Sql, earlier: string, field: Field, term: string) => sql`
    select ${sql.ref(`${later}.idx`)} as since, other.idx as other, other.kind, other.ref as own_ref, other.signer,
      envelope.idx as envelope, envelope.ref, envelope.signer as agent, envelope.action_type
    from (select * from entries where idx >= ${start} and idx < ${end} and ${isLater}) ${sql.raw(later)}
    ${lookUpJoin(sqlite, 'terms', 't', sql`t.field = ${sql.lit(FIELDS[field])} and t.term = ${sql.ref(term)} and t.idx < ${sql.ref(`${later}.idx`)}`)}
    ${lookUpJoin(sqlite, 'entries', earlier, sql`${sql.ref(`${earlier}.idx`)} = t.idx`)}
    where envelope.kind = 'action-envelope' and envelope.erasure is null and other.erasure is null`;
  return sql`${half('other', sql`action is not null`, 'envelope', 'digest', 'other.action')}
    union all ${half('envelope', sql`kind = 'action-envelope'`, 'other', 'action', 'envelope.digest')}`;
}
