import type { z } from 'zod';
import {
  Webhook,
  WebhookAttempt,
  WebhookAttempts,
  WebhookList,
  WebhookWithSecret,
  type WebhookReplay,
  type WebhookRequest,
  type WebhookRotation,
} from '#api';
import { checkAs, Refusal } from '#hacp';
import type { Call, Transport } from './transport.js';

/**
 * Manages a ledger's webhooks. It needs an admin token.
 *
 * @example
 * const { id, secret } = await ledger.webhooks.create({ url, events: ['violation'] });
 * const { error } = await ledger.webhooks.test(id);
 */
export class WebhooksClient {
  constructor(private readonly transport: Transport) {}

  /** The secret is in this answer and in no other. */
  create(request: WebhookRequest): Promise<WebhookWithSecret> {
    return this.ask(WebhookWithSecret, 'v1/webhooks', { json: request, once: true });
  }

  async list(): Promise<Webhook[]> {
    return (await this.ask(WebhookList, 'v1/webhooks')).items;
  }

  async show(id: string): Promise<Webhook> {
    return this.ask(Webhook, pathOf(id));
  }

  async delete(id: string): Promise<void> {
    await this.transport.send(pathOf(id), { method: 'DELETE' }, () => Promise.resolve());
  }

  /** Sends one test event, even to a disabled webhook. The attempt has an `error` unless the endpoint took it. */
  async test(id: string): Promise<WebhookAttempt> {
    const call = { method: 'POST', once: true, timeoutMs: TEST_TIMEOUT_MS } as const;
    return this.ask(WebhookAttempt, `${pathOf(id)}/test`, call);
  }

  /** The latest attempts, and the events that are retrying or abandoned. */
  async attempts(id: string): Promise<WebhookAttempts> {
    return this.ask(WebhookAttempts, `${pathOf(id)}/attempts`);
  }

  /** Sends the events again from an index or a time on. It never skips one that is still to be delivered. */
  async replay(id: string, from: WebhookReplay): Promise<Webhook> {
    return this.ask(Webhook, `${pathOf(id)}/replay`, { json: from });
  }

  /** Makes a new secret. The old one signs too until the overlap ends. */
  async rotate(id: string, rotation: WebhookRotation = {}): Promise<WebhookWithSecret> {
    return this.ask(WebhookWithSecret, `${pathOf(id)}/rotate`, { json: rotation, once: true });
  }

  /** Goes on where delivery stopped, and tries every failed event again at once. */
  async enable(id: string): Promise<Webhook> {
    return this.ask(Webhook, `${pathOf(id)}/enable`, { method: 'POST' });
  }

  async disable(id: string): Promise<Webhook> {
    return this.ask(Webhook, `${pathOf(id)}/disable`, { method: 'POST' });
  }

  /** Drops the events that are retrying or abandoned. A replay brings them back. */
  async discard(id: string): Promise<Webhook> {
    return this.ask(Webhook, `${pathOf(id)}/discard`, { method: 'POST', once: true });
  }

  private async ask<T>(schema: z.ZodType<T>, path: string, call?: Call): Promise<T> {
    return checkAs(schema, await this.transport.json(path, call), 'UNEXPECTED_ANSWER');
  }
}

/** Longer than the ledger waits for the endpoint, so that one that hangs is not taken for the ledger hanging. */
const TEST_TIMEOUT_MS = 30_000;

/** An empty id, or one of dots, would name another route. */
function pathOf(id: string): string {
  if (!/^\w+$/.test(id)) throw new Refusal('WRONG_CALL', "expected a webhook's id, which starts with wh_");
  return `v1/webhooks/${id}`;
}
