import { requestLink } from '#approvals';
import type { Database } from '../store/database.js';
import type { WaitingRequest } from './channel.js';

/** Those of these requests that still wait for an answer, oldest first. No column with an agent's text is read. */
export async function pendingAmong(
  db: Database,
  ids: string[],
  publicUrl: string,
): Promise<WaitingRequest[]> {
  const rows = await db
    .selectFrom('requests')
    .select(['id', 'type', 'person', 'agent', 'created_at', 'expires_at'])
    .where('id', 'in', ids)
    .where('state', '=', 'PENDING')
    .where('listed', '=', 1)
    .where('expires_at', '>', Date.now())
    .orderBy('position')
    .execute();
  return rows.map(({ id, type, person, agent, created_at, expires_at }) => ({
    id,
    type: type === 'notification' ? 'question' : type,
    person,
    agent,
    url: requestLink(publicUrl, id),
    createdAt: new Date(created_at).toISOString(),
    expiresAt: new Date(expires_at).toISOString(),
  }));
}
