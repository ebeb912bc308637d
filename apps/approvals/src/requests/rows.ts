import { sql } from 'kysely';
import type { StoredRequest } from '../lifecycle/index.js';
import type { RequestRow } from '../store/request-tables.js';

const JSON_COLUMNS = ['title', 'content', 'unrecorded', 'under_review', 'review'] as const;

/** Written out, since a partial index is not used for a condition that has a parameter. */
export const IS_LISTED = sql<boolean>`listed = 1`;

export function fromRow<Row extends Partial<RequestRow>>(
  row: Row,
): Pick<StoredRequest, keyof Row & keyof StoredRequest> {
  const request: Record<string, unknown> = { ...row };
  for (const name of JSON_COLUMNS) if (typeof row[name] === 'string') request[name] = JSON.parse(row[name]);
  return request as unknown as StoredRequest;
}

export function toRow<Request extends Partial<StoredRequest>>(
  request: Request,
): Pick<RequestRow, keyof Request & keyof RequestRow> {
  const row: Record<string, unknown> = { ...request };
  for (const name of JSON_COLUMNS)
    if ((request[name] ?? null) !== null) row[name] = JSON.stringify(request[name]);
  return row as unknown as RequestRow;
}
