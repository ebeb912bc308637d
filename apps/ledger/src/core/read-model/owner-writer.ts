import { sql, type RawBuilder } from 'kysely';
import { EXTENSION_TYPES } from '#hacp';
import { isSqlite, lookUpJoin, slices } from '#sql';
import type { LookupKey } from '#storage';
import { FIELDS, type Field } from './fields.js';
import { pairsIn } from './pair-writer.js';
import { partsOf, type IndexRange } from './range.js';
import { SearchIndex } from './search-index.js';
import { keyList } from './subqueries.js';
import { stepOf, type Writing } from './term-writer.js';

/** A late Decision may have millions of entries under it, so they are taken this many indexes at a time. */
const LATE_WINDOW = 65_536;

/**
 * Adds the terms that an entry has through the Decision or Mandate that it is or names: for the new entries, and for
 * older ones whose Mandate or Decision has only now arrived.
 */
export async function writeOwners(writing: Writing): Promise<void> {
  const { db, pause } = writing;
  // Pairing entries again takes time, which a log with no extension record need not spend.
  const hasExtensions = await new SearchIndex(db, writing.end).hasKind(EXTENSION_TYPES);
  for (const { start, end } of partsOf(writing, stepOf(db) / 2)) {
    const range = sql`idx >= ${start} and idx < ${end}`;
    await insertOwners(writing, 'owner', sql`select idx, ref, idx as since from entries where ${range}`);
    await insertOwners(
      writing,
      'envelopeOwner',
      sql`select receipt as idx, ref, idx as since from aliases where ${range}`,
    );
    if (hasExtensions)
      await insertOwners(
        writing,
        'envelopeOwner',
        sql`select other as idx, ref, since from (${pairsIn(isSqlite(db), { start, end })}) pairs where kind <> 'receipt'`,
      );
    await insertAgents(
      writing,
      sql`select idx, ref from entries where ${range} and kind in ('mandate', 'revocation')`,
    );
    for (const ids of slices(await lateObjects(writing, { start, end }), 128))
      await writeLateOwners(writing, ids);
    await pause();
  }
}

async function writeLateOwners(writing: Writing, ids: LookupKey[]): Promise<void> {
  const sqlite = isSqlite(writing.db);
  const wanted = sql`(${keyList(sqlite, ids)}) wanted`;
  const aliases = lookUpJoin(sqlite, 'aliases', 'a', sql`a.ref = wanted.k and +a.idx < ${writing.start}`);
  await insertOwners(
    writing,
    'envelopeOwner',
    sql`select a.receipt as idx, a.ref, a.idx as since from ${wanted} ${aliases}`,
  );
  for (const { start, end } of partsOf({ start: 0, end: writing.start }, LATE_WINDOW)) {
    const termsIn = (field: Field) =>
      lookUpJoin(
        sqlite,
        'terms',
        't',
        sql`t.field = ${sql.lit(FIELDS[field])} and t.term = wanted.k and t.idx >= ${start} and t.idx < ${end}`,
      );
    const terms = termsIn('ref');
    await insertOwners(
      writing,
      'owner',
      sql`select t.idx, t.term as ref, t.idx as since from ${wanted} ${terms}`,
    );
    await insertOwners(
      writing,
      'envelopeOwner',
      sql`select t.idx, t.term as ref, t.since from ${wanted} ${termsIn('envelopeRef')}`,
    );
    const entries = lookUpJoin(sqlite, 'entries', 'named', sql`named.idx = t.idx`);
    await insertAgents(
      writing,
      sql`select t.idx, t.term as ref from ${wanted} ${terms} ${entries} where named.kind = 'revocation'`,
    );
    await writing.pause();
  }
}

/** `entries` gives `idx`, the `ref` to follow up to a Decision, and `since` when that reference holds. */
async function insertOwners({ db, end }: Writing, field: Field, entries: RawBuilder<unknown>): Promise<void> {
  const sqlite = isSqlite(db);
  await sql`insert into terms
    select ${sql.lit(FIELDS[field])}, party.name, e.idx, ${sql.raw(sqlite ? 'max' : 'greatest')}(e.since, link.idx, root.idx)
    from (${entries}) e
    ${lookUpJoin(sqlite, 'links', 'link', sql`link.id = e.ref and +link.idx < ${end}`)}
    ${lookUpJoin(sqlite, 'links', 'root', sql`root.id = link.decision and +root.idx < ${end}`)}
    ${lookUpJoin(sqlite, 'mentions', 'party', sql`party.idx = root.idx`)}
    where party.role in ('principal', 'organization')
    on conflict do nothing`.execute(db);
}

/** Files Mandates and their revocations under the Mandate's issuer and subject. `entries` gives `idx` and `ref`. */
async function insertAgents({ db, end }: Writing, entries: RawBuilder<unknown>): Promise<void> {
  const sqlite = isSqlite(db);
  await sql`insert into terms
    select ${sql.lit(FIELDS.agent)}, case when side.is_issuer = 1 then mandate.signer else subject.name end, e.idx,
      case when link.idx > e.idx then link.idx end
    from (${entries}) e
    ${lookUpJoin(sqlite, 'links', 'link', sql`link.id = e.ref and +link.idx < ${end}`)}
    ${lookUpJoin(sqlite, 'entries', 'mandate', sql`mandate.idx = link.idx`)}
    ${lookUpJoin(sqlite, 'mentions', 'subject', sql`subject.idx = link.idx`)}
    cross join (select 0 as is_issuer union all select 1) side
    where subject.role = 'subject'
    on conflict do nothing`.execute(db);
}

/** The ids that entries before the run refer to, and that the links in `part` may connect to a Decision. */
async function lateObjects({ db, start }: Writing, part: IndexRange): Promise<LookupKey[]> {
  const arrivals = sql`(select id from links where idx >= ${part.start} and idx < ${part.end}) arrival`;
  const { rows } = await sql<{ id: LookupKey }>`
    select id from ${arrivals}
    where (select 1 from terms where field = ${sql.lit(FIELDS.ref)} and term = arrival.id and idx < ${start} limit 1) is not null
      or (select 1 from aliases where ref = arrival.id and +idx < ${start} limit 1) is not null
    union all
    select older.id from ${arrivals}
    ${lookUpJoin(isSqlite(db), 'links', 'older', sql`older.decision = arrival.id and +older.idx < ${start}`)}`.execute(
    db,
  );
  return rows.map(({ id }) => id);
}
