import { Inject, Injectable } from '@nestjs/common';
import { REQUEST_ID_PREFIXES } from '#approvals';
import { digestOf, Refusal } from '#hacp';
import { run } from '#sql';
import { expire, isDue, type StoredRequest } from '../lifecycle/index.js';
import { fromRow, load, Requests, type InboxTransaction } from '../requests/index.js';
import { DATABASE, type Database } from '../store/database.js';
import type { RequestRow, RequestTables } from '../store/request-tables.js';
import { Quotas } from './quotas.js';

/** The MCP server makes its keys from a call's text, so an erasure must take those keys too. */
const FROM_TEXT = 'mcp:';

/** One call that sends something. */
export interface Sending {
  kind: keyof typeof REQUEST_ID_PREFIXES;
  agent: string;
  person: string;
  idempotencyKey?: string;
  bodyDigest: string;
  /** What it has in common with a request that it repeats. */
  repeatDigest: string;
}

/** The same, before it is known whom it asks. */
type Call = Omit<Sending, 'person'> & { person?: string };

/** Whether a request is still with the person, or on its way to the ledger. */
export const isOpen = (request: StoredRequest): boolean =>
  request.listed === 1 || request.state === 'PENDING';

/** What all requests share on their way in: idempotency keys, repeats and the agent's lock. */
@Injectable()
export class Intake {
  constructor(
    @Inject(DATABASE) private readonly db: Database,
    private readonly requests: Requests,
    private readonly quotas: Quotas,
  ) {}

  /** Unless the key has been used, `place` gives the request. It is told the latest one with the same repeat digest. */
  async submit<Placed extends StoredRequest | undefined>(
    sending: Sending,
    place: (tx: InboxTransaction, latest?: StoredRequest) => Promise<Placed>,
  ): Promise<StoredRequest | Placed> {
    const request = await this.requests.transaction(sending, async (tx) => {
      const keyed = await byKey(tx.db, sending);
      if (keyed) return keyed;
      let latest = await latestLike(tx.db, sending);
      if (latest && isDue(latest, tx.now)) latest = await tx.apply(latest, expire(latest, tx.now));
      const placed = await place(tx, latest);
      if (!placed || sending.idempotencyKey === undefined) return placed;
      // A key is kept for good, so a repeat that brings a new one counts against the rate.
      if (!tx.changed.has(placed.id)) await this.quotas.countSend(tx.db, sending);
      const row = {
        digest: keyDigestOf(sending),
        request: placed.id,
        body_digest: sending.bodyDigest,
        is_from_text: sending.idempotencyKey.startsWith(FROM_TEXT) ? 1 : 0,
      } as const;
      await tx.db.insertInto('idempotency_keys').values(row).execute();
      return placed;
    });
    return request && isDue(request, Date.now()) ? this.requests.find(request.id, {}) : request;
  }

  /** The request that a call repeats, if it still `stands`. It takes no lock, and spares a repeat the work of a new request. */
  async earlier(call: Call, stands: (latest: StoredRequest) => boolean): Promise<StoredRequest | undefined> {
    const keyed = await byKey(this.db, call);
    if (keyed) return keyed;
    const latest = await latestLike(this.db, call);
    return latest && stands(latest) && !isDue(latest, Date.now()) ? latest : undefined;
  }
}

const keyDigestOf = ({ agent, idempotencyKey }: Call): string => digestOf([agent, idempotencyKey]);

async function byKey(db: Database, sending: Call): Promise<StoredRequest | undefined> {
  if (sending.idempotencyKey === undefined) return undefined;
  if (!/^[\x20-\x7e]{1,255}$/.test(sending.idempotencyKey))
    throw new Refusal('BAD_REQUEST', 'Idempotency-Key: expected 1 to 255 printable ASCII characters');
  const query = 'select * from idempotency_keys where digest = $1';
  const [row] = (await run<RequestTables['idempotency_keys']>(db, query, keyDigestOf(sending))).rows;
  if (!row) return undefined;
  const request = await load(db, row.request, { agent: sending.agent });
  // After an erasure there is no body to compare with, but only the route and the person.
  const isSame =
    (row.body_digest ?? sending.bodyDigest) === sending.bodyDigest &&
    request.id.startsWith(REQUEST_ID_PREFIXES[sending.kind]) &&
    request.person === (sending.person ?? request.person);
  if (!isSame) throw new Refusal('IDEMPOTENCY_CONFLICT', 'this Idempotency-Key was used for another request');
  return request;
}

async function latestLike(db: Database, { repeatDigest }: Call): Promise<StoredRequest | undefined> {
  const query = 'select * from requests where repeat_digest = $1 order by position desc limit 1';
  const [row] = (await run<RequestRow>(db, query, repeatDigest)).rows;
  return row && fromRow(row);
}
