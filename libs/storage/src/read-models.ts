import { randomUUID } from 'node:crypto';
import { sql, type Kysely } from 'kysely';
import type { Migrations } from '#sql';
import { erasureMigration } from './erasure-migration.js';

/**
 * Stands for an id, a party or a digest in an index. Ids can be any length and hold any character, U+0000 and lone
 * surrogates included, so the tables hold a hash of each and never the text.
 */
export type LookupKey = Uint8Array;

/**
 * A party; a Co-Op entry's own digest, or an interaction that it is part of; a key or a party whose cutoff would end a
 * Decision or Mandate; or an audience that a key receives for. `erasure` stays only for programs that name it.
 */
export type MentionRole =
  | 'principal'
  | 'organization'
  | 'subject'
  | 'audience'
  | 'coop'
  | 'interaction'
  | 'target'
  | 'receiver'
  | 'erasure';

/** The tables are no API, and change between releases. `idx` is the index of a log entry. */
export interface ReadModelTables extends CoreTables, SearchTables, FindingTables {
  /** How many entries each projection other than core has taken in. */
  projections: { name: string; size: number };
}

/** Written before a record is acknowledged. Apart from `progress`, only an erasure changes or removes rows. */
interface CoreTables {
  /** One row: how far the core projection has got, with the right edges of the log's tree and the feed's. */
  progress: {
    generation: string;
    size: number;
    edge: Uint8Array;
    feed_count: number;
    feed_edge: Uint8Array;
    /** The index of the last `ledger-key` entry, or 0. */
    ledger_key: number;
    /** The index of the last `erasure` entry, or 0. */
    erasure: number;
  };
  entries: {
    idx: number;
    kind: string;
    id: LookupKey;
    digest: LookupKey;
    signer: LookupKey | null;
    /** The Decision or Mandate that the entry is, or names. */
    ref: LookupKey | null;
    /** The `actionDigest` of a Receipt or an extension record. */
    action: LookupKey | null;
    verdict: string | null;
    /** An envelope's `action.type`, and its agent's nonce. */
    action_type: LookupKey | null;
    nonce: LookupKey | null;
    claimed_at: number;
    recorded_at: number;
    /** The tree nodes that this leaf completed, by level. */
    hashes: Uint8Array;
    /** The entry that erased it. Its row then keeps only `kind`, `id`, `digest`, `recorded_at` and `hashes`. */
    erasure: number | null;
  };
  links: { idx: number; id: LookupKey; decision: LookupKey; parent: LookupKey | null; fact: string };
  mentions: { idx: number; name: LookupKey; role: MentionRole };
  /** Keys, and changes to them, which have no `material`. */
  keys: {
    idx: number;
    id: LookupKey;
    controller: LookupKey | null;
    material: LookupKey | null;
    fact: string;
  };
  /** What can change a chain's status statement: feed items, and supersessions, which have no `seq` and an empty `fact`. */
  status_facts: { idx: number; target: LookupKey; issuer: LookupKey; seq: number | null; fact: string };
  /** Sums, reservations, outcomes and reviews. A name's value, as JSON, is that of its last row. */
  budget_facts: { idx: number; name: LookupKey; fact: string };
  /**
   * A row for each Decision that the erasure at `idx` names, with no `cutoffs`, and one for each Decision and Mandate
   * that it erases, with the indexes of its cutoffs as JSON. `entry` and `decision` are indexes.
   */
  erased_ids: { idx: number; id: LookupKey; entry: number; decision: number; cutoffs: string | null };
}

/** Written in bulk, after the acknowledgement. */
interface SearchTables {
  /** An inverted index. `since` is the entry that made the row true, if that can be another than `idx`. */
  terms: { field: number; term: LookupKey; idx: number; since: number | null };
  /** Receipts whose envelope names another Mandate than they do. `idx` is whichever of the two came later. */
  aliases: { idx: number; receipt: number; ref: LookupKey };
  /** The range of times in each block of consecutive entries, so that a search by time can skip whole blocks. */
  periods: {
    block: number;
    min_recorded: number;
    max_recorded: number;
    min_claimed: number;
    max_claimed: number;
  };
}

/** Written by the replica that judges the log. */
interface FindingTables {
  /** One row. `writer` is the only one who may write, `changed` is the log size of the last item, and `counts` is JSON. */
  findings_progress: { size: number; writer: string; changed: number; counts: string };
  /** Each change to a finding about the entry at `idx`. `place` orders them, and `terms` joins those that it is filed under. */
  findings: { place: Uint8Array; idx: number; lane: number; terms: Uint8Array; item: string };
  /** An inverted index. A lane holds the items of one severity that are open now, or those that are not. */
  finding_terms: { term: LookupKey; lane: number; place: Uint8Array };
  /** What the ALLOWs under the Decision or Mandate at `idx` add up to, as JSON. */
  totals: { idx: number; total: string };
  /** As JSON: the sums under the totals of the link at `idx`, or the shares in them of the ALLOW or reservation there. */
  budgets: { idx: number; state: string };
  /** The Co-Op sessions and interactions on which the findings about the Decision at `idx` depend. */
  citations: { name: LookupKey; idx: number };
  /** The findings or the total of the entry at `idx` rest on the entry `source`, which may be erased without it. -1 stands for those that the judge has yet to note. */
  finding_sources: { source: number; idx: number };
}

export type ReadModels = Kysely<ReadModelTables>;

export const READ_MODEL_MIGRATIONS: Migrations = {
  '001-log': ({ bytes, count }) => [
    sql`create table progress (generation text not null, size ${count} not null, edge ${bytes} not null,
      feed_count ${count} not null, feed_edge ${bytes} not null)`,
    sql`insert into progress values (${randomUUID()}, 0, ${Buffer.alloc(0)}, 0, ${Buffer.alloc(0)})`,

    sql`create table entries (idx ${count} primary key, kind text not null, id ${bytes} not null,
      digest ${bytes} not null, signer ${bytes}, ref ${bytes}, action ${bytes}, verdict text,
      claimed_at ${count} not null, recorded_at ${count} not null, hashes ${bytes} not null)`,
    sql`create index entries_id on entries (id)`,
    sql`create index entries_digest on entries (digest)`,
    sql`create index entries_signer on entries (signer, idx)`,
    sql`create index entries_ref on entries (ref, idx)`,
    sql`create index entries_action on entries (action) where action is not null`,

    sql`create table aliases (idx ${count} not null, receipt ${count} primary key, ref ${bytes} not null)`,
    sql`create index aliases_ref on aliases (ref)`,

    sql`create table links (idx ${count} primary key, id ${bytes} not null, decision ${bytes} not null,
      parent ${bytes}, fact text not null)`,
    sql`create index links_id on links (id)`,
    sql`create index links_decision on links (decision)`,
    sql`create index links_parent on links (parent) where parent is not null`,

    sql`create table mentions (idx ${count} not null, name ${bytes} not null, role text not null)`,
    sql`create index mentions_name on mentions (name, idx, role)`,

    sql`create table keys (idx ${count} primary key, id ${bytes} not null, controller ${bytes}, material ${bytes},
      fact text not null)`,
    sql`create index keys_id on keys (id)`,
    sql`create index keys_controller on keys (controller)`,
    sql`create index keys_material on keys (material)`,

    sql`create table marks (idx ${count} not null, target ${bytes} not null, issuer ${bytes} not null, seq ${count},
      fact text not null)`,
    sql`create index marks_target on marks (target, issuer)`,
    sql`create unique index marks_seq on marks (seq) where seq is not null`,
  ],
  '002-bounded-rows': () => [
    sql`update marks set fact = '' where seq is null`,
    sql`create index marks_idx on marks (idx)`,
    sql`create index mentions_idx on mentions (idx)`,
  ],
  // The search projection starts at 0, and fills its tables from the rows that are already there.
  '003-search': ({ bytes, count, clustered = sql`` }) => [
    ...['id', 'digest', 'signer', 'ref', 'action'].map(
      (column) => sql`drop index ${sql.id(`entries_${column}`)}`,
    ),
    sql`create index entries_erasure on entries (id) where kind = 'coop-erasure'`,
    sql`create index aliases_idx on aliases (idx)`,
    sql`delete from mentions where role = 'erasure'`,
    sql`alter table marks rename to status_facts`,
    sql`create table projections (name text primary key, size ${count} not null)`,
    sql`insert into projections values ('search', 0)`,
    sql`create table terms (field smallint not null, term ${bytes} not null, idx ${count} not null, since ${count},
      primary key (term, field, idx)) ${clustered}`,
    sql`create table periods (block ${count} primary key, min_recorded ${count} not null,
      max_recorded ${count} not null, min_claimed ${count} not null, max_claimed ${count} not null)`,
  ],
  // The new columns come from the records' bodies, so the log is projected again at the next start.
  '004-actors': ({ bytes }) => [
    ...['entries', 'links', 'mentions', 'keys', 'status_facts', 'terms', 'aliases', 'periods'].map(
      (table) => sql`delete from ${sql.table(table)}`,
    ),
    sql`update progress set generation = ${randomUUID()}, size = 0, edge = ${Buffer.alloc(0)}, feed_count = 0, feed_edge = ${Buffer.alloc(0)}`,
    sql`update projections set size = 0`,
    sql`alter table entries add column action_type ${bytes}`,
    sql`alter table entries add column nonce ${bytes}`,
  ],
  '005-findings': ({ bytes, count, clustered = sql`` }) => [
    sql`create table findings_progress (size ${count} not null, writer text not null, changed ${count} not null, counts text not null)`,
    sql`insert into findings_progress values (0, '', 0, '[]')`,
    sql`create table findings (place ${bytes} primary key, idx ${count} not null, lane smallint not null, terms ${bytes} not null, item text not null)`,
    sql`create index findings_idx on findings (idx)`,
    sql`create table finding_terms (term ${bytes} not null, lane smallint not null, place ${bytes} not null, primary key (term, lane, place)) ${clustered}`,
    sql`create table totals (idx ${count} primary key, total text not null)`,
    sql`create table citations (name ${bytes} not null, idx ${count} not null, primary key (name, idx)) ${clustered}`,
  ],
  // Decisions are now held to the confirmations that they cite. A log in which none cites a Co-Op entry keeps its findings.
  '006-confirmations': () => [
    sql`update findings_progress set size = 0, writer = '', changed = 0, counts = '[]' where exists (select 1 from citations)`,
    ...['findings', 'finding_terms', 'totals', 'citations'].map(
      (table) => sql`delete from ${sql.table(table)} where (select size from findings_progress) = 0`,
    ),
  ],
  // No earlier release logs a reservation, an outcome or a review, so the table begins empty.
  '007-budgets': ({ bytes, count, clustered = sql`` }) => [
    sql`create table budget_facts (name ${bytes} not null, idx ${count} not null, fact text not null,
      primary key (name, idx)) ${clustered}`,
    sql`create index entries_extension on entries (idx) where kind in ('reservation', 'outcome', 'review')`,
  ],
  // Totals and approvals are now judged. No table says which records have one, so the whole log is judged again.
  '008-audited-totals': ({ count }) => [
    sql`create table budgets (idx ${count} primary key, state text not null)`,
    sql`update findings_progress set size = 0, writer = '', changed = 0, counts = '[]'`,
    ...['findings', 'finding_terms', 'totals', 'citations'].map(
      (table) => sql`delete from ${sql.table(table)}`,
    ),
  ],
  // Of what is judged already, only findings that quote another entry and totals in chains with two Decisions can rest on another chain.
  '009-finding-sources': ({ count, clustered = sql`` }) => [
    sql`create table finding_sources (source ${count} not null, idx ${count} not null, primary key (source, idx)) ${clustered}`,
    sql`create index citations_idx on citations (idx)`,
    sql`insert into finding_sources select distinct -1, idx from findings
      where item not like '%"quotes":[]%' and item not like '%"code":"TOTAL_EXCEEDS_MANDATE"%'`,
    sql`with recursive above (source, idx, parent, decision, depth) as (
        select child.idx, child.idx, child.parent, child.decision, 0 from links child
          join links parent on parent.id = child.parent where child.decision <> parent.decision
        union select source, links.idx, links.parent, links.decision, depth + 1 from above
          join links on links.id in (above.parent, above.decision) where depth < 10)
      insert into finding_sources select distinct source, idx from above`,
  ],
  '010-ledger-key': ({ count }) => [
    sql`alter table progress add column ledger_key ${count} not null default 0`,
  ],
  '011-erasures': erasureMigration,
};
