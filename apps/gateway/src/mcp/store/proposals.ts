import { randomUUID } from 'node:crypto';
import type { ProposalRequest } from '#agent';
import type { Database } from './database.js';

interface Keys {
  toolKey: string;
  idempotencyKey: string;
}

/** One that the approvals service has yet to answer. */
export type UnsentProposal = Keys & { request: ProposalRequest; id?: undefined };
export type StoredProposal = UnsentProposal | (Keys & { id: string });

/** Each tool's latest proposal. It is stored before it is sent, so racing calls, replicas and restarts all send the same one. */
export class Proposals {
  constructor(private readonly db: Database) {}

  async find(toolKey: string): Promise<StoredProposal | undefined> {
    const row = await this.db
      .selectFrom('proposals')
      .selectAll()
      .where('tool_key', '=', toolKey)
      .executeTakeFirst();
    if (!row) return undefined;
    const keys = { toolKey, idempotencyKey: row.idempotency_key };
    return row.id === null
      ? { ...keys, request: JSON.parse(row.request) as ProposalRequest }
      : { ...keys, id: row.id };
  }

  /** Gives nothing if `previous` is no longer the latest. */
  async replace(
    toolKey: string,
    previous: StoredProposal | undefined,
    request: ProposalRequest,
  ): Promise<UnsentProposal | undefined> {
    const idempotencyKey = `gateway:${randomUUID()}`;
    const row = {
      tool_key: toolKey,
      idempotency_key: idempotencyKey,
      request: JSON.stringify(request),
      id: null,
    };
    const stored = await this.db
      .insertInto('proposals')
      .values(row)
      .onConflict((conflict) =>
        conflict
          .column('tool_key')
          .doUpdateSet(row)
          .where('proposals.idempotency_key', '=', previous?.idempotencyKey ?? ''),
      )
      .returning('tool_key')
      .executeTakeFirst();
    return stored && { toolKey, idempotencyKey, request };
  }

  /** The request is dropped, since it quotes a call's arguments and no erasure would find it here. */
  async markSent({ toolKey, idempotencyKey }: StoredProposal, id: string): Promise<void> {
    await this.db
      .updateTable('proposals')
      .set({ id, request: 'null' })
      .where('tool_key', '=', toolKey)
      .where('idempotency_key', '=', idempotencyKey)
      .execute();
  }

  async remove({ toolKey, idempotencyKey }: StoredProposal): Promise<void> {
    await this.db
      .deleteFrom('proposals')
      .where('tool_key', '=', toolKey)
      .where('idempotency_key', '=', idempotencyKey)
      .execute();
  }
}
