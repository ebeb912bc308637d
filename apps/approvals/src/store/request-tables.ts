import { sql } from 'kysely';
import type { InboxItem } from '#approvals';
import type { Migrations } from '#sql';

/** Times are milliseconds since 1970. Erasure empties each column that is marked as text, or as a digest of text. */
export interface RequestRow {
  id: string;
  type: InboxItem['type'];
  agent: string;
  person: string;
  state: InboxItem['state'];
  /** 1 while it is in the person's inbox, and so can be answered and can expire. */
  listed: 0 | 1;
  /** Rises with each request to this person. */
  position: number;
  created_at: number;
  expires_at: number;
  /** When it stopped being pending. */
  closed_at: number | null;
  /** The time of its latest log entry, or 0 if it has none. */
  logged_at: number;
  /** The ledger's Co-Op session, and the digest by which the ledger reports its erasure. A review writes to none. */
  session: string;
  session_digest: string;
  erased: 0 | 1;
  /** A digest of text: what a repeat has in common with it. That is a proposal's body, a question's refId or a Receipt. */
  repeat_digest: string | null;
  /** A digest of text: the agent, the person, and the agent's own name for the session. */
  conversation: string | null;
  /** Text, as JSON, since Postgres cannot store every character. */
  title: string | null;
  /** Text: a `Content`, as JSON. */
  content: string | null;
  /** The signed Decision and Mandate, as JSON, until the ledger has both. */
  unrecorded: string | null;
  /** Once approved: the ids by which the ledger still has the records after their session is erased. */
  decision_id: string | null;
  mandate_id: string | null;
  /** Text: an `UnderReview`, as JSON, while a review is pending. */
  under_review: string | null;
  /** As JSON: while pending, a review that the ledger has yet to record, and afterwards the one that counts. */
  review: string | null;
  /** The digest by which the ledger reports the erasure of its Decision or, for a review, of its Mandate. It is filled in late. */
  chain_digest: string | null;
}

export interface RequestTables {
  requests: RequestRow;
  /** `version` rises with each change to a person's requests. On Postgres the row is also the lock on them. */
  inboxes: { person: string; version: number };
  /** On Postgres the row is the lock on an agent's limits and idempotency keys. */
  agents: { agent: string };
  /** What each agent has sent in about the last minute. */
  sends: { agent: string; person: string; sent_at: number };
  /** `digest` is of the agent and its key. `body_digest` is a digest of text, and so is `digest` if `is_from_text`. */
  idempotency_keys: { digest: string; request: string; body_digest: string | null; is_from_text: 0 | 1 };
  /** Log entries that the ledger has yet to acknowledge. `refusal` is the code with which it last turned one away. */
  outbox: {
    id: string;
    session: string;
    position: number;
    entry: string;
    due_at: number;
    refusal: string | null;
  };
  /** How far the service has read a list of the ledger's, and whether a scrub is due. */
  cursors: { name: string; value: string };
}

export const REQUEST_MIGRATIONS: Migrations = {
  '001-requests': ({ count }) => [
    sql`create table requests (id text primary key, type text not null, agent text not null, person text not null,
      state text not null, listed integer not null, position ${count} not null, created_at ${count} not null,
      expires_at ${count} not null, closed_at ${count}, logged_at ${count} not null,
      session text not null, session_digest text not null,
      erased integer not null, repeat_digest text, conversation text, decision_id text, mandate_id text, title text,
      unrecorded text, content text)`,
    sql`create index requests_by_inbox on requests (person, position) where listed = 1`,
    sql`create index requests_by_agent on requests (agent, expires_at, person, type) where listed = 1`,
    sql`create index requests_by_expiry on requests (expires_at) where listed = 1`,
    sql`create index requests_by_repeat on requests (repeat_digest, position)`,
    sql`create index requests_by_conversation on requests (conversation, position)`,
    sql`create index requests_by_session on requests (session_digest)`,
    sql`create index requests_unrecorded on requests (id) where unrecorded is not null`,
    sql`create table inboxes (person text primary key, version ${count} not null)`,
    sql`create table agents (agent text primary key)`,
    sql`create table sends (agent text not null, person text not null, sent_at ${count} not null)`,
    sql`create index sends_by_agent on sends (agent, sent_at, person)`,
    sql`create table idempotency_keys (digest text primary key, request text not null, body_digest text,
      is_from_text integer not null)`,
    sql`create index idempotency_keys_by_request on idempotency_keys (request)`,
    sql`create table outbox (id text primary key, session text not null, position ${count} not null,
      due_at ${count} not null, refusal text, entry text not null)`,
    sql`create index outbox_by_session on outbox (session, position)`,
    sql`create index outbox_by_time on outbox (due_at)`,
    sql`create table cursors (name text primary key, value text not null)`,
  ],
  '004-reviews': () => [
    sql`alter table requests add column under_review text`,
    sql`alter table requests add column review text`,
    sql`create index requests_pending_reviews on requests (listed, id) where type = 'review' and state = 'PENDING'`,
  ],
  '006-erasure': () => [
    sql`alter table requests add column chain_digest text`,
    sql`create index requests_by_chain on requests (chain_digest) where chain_digest is not null`,
    sql`create index requests_unlinked on requests (id)
      where chain_digest is null and (decision_id is not null or review is not null)`,
    sql`create index requests_by_person on requests (person)`,
  ],
};
