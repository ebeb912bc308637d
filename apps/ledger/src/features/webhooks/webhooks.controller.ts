import { Controller, Inject, Req } from '@nestjs/common';
import type { Logger } from 'pino';
import {
  Webhook,
  WebhookAttempt,
  WebhookAttempts,
  WebhookList,
  WebhookReplay,
  WebhookRequest,
  WebhookRotation,
  WebhookWithSecret,
} from '#api';
import { bodyOf, LOGGER, PathId, Route, type Request } from '#service';
import { Webhooks } from './webhooks.js';

/** Webhooks are state beside the log, not entries in it, so these routes need no command. */
@Controller()
export class WebhooksController {
  constructor(
    private readonly webhooks: Webhooks,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  @Route({
    method: 'POST',
    path: 'v1/webhooks',
    role: 'admin',
    summary: 'Create a webhook, which is sent what happens from now on',
    body: WebhookRequest,
    answers: [[201, WebhookWithSecret]],
  })
  async create(@Req() request: Request): Promise<WebhookWithSecret> {
    return this.logged('created', request, await this.webhooks.create(await bodyOf(request, WebhookRequest)));
  }

  @Route({
    method: 'GET',
    path: 'v1/webhooks',
    role: 'admin',
    summary: 'List webhooks',
    answers: [[200, WebhookList]],
  })
  async list(): Promise<{ items: Webhook[] }> {
    return { items: await this.webhooks.list() };
  }

  @Route({
    method: 'GET',
    path: 'v1/webhooks/:id',
    role: 'admin',
    summary: 'A webhook, with its state and lag',
    answers: [[200, Webhook]],
  })
  show(@PathId() id: string): Promise<Webhook> {
    return this.webhooks.show(id);
  }

  @Route({
    method: 'DELETE',
    path: 'v1/webhooks/:id',
    role: 'admin',
    summary: 'Delete a webhook',
    answers: [[204]],
  })
  async delete(@PathId() id: string, @Req() request: Request): Promise<void> {
    await this.webhooks.delete(id);
    this.logged('deleted', request, { id });
  }

  // Only `publish` replicas deliver, so only a test from one of them shows what a delivery will meet.
  @Route({
    method: 'POST',
    path: 'v1/webhooks/:id/test',
    servedBy: 'publish',
    role: 'admin',
    summary: 'Send a test event, and answer with how that went',
    answers: [[200, WebhookAttempt]],
  })
  test(@PathId() id: string): Promise<WebhookAttempt> {
    return this.webhooks.test(id);
  }

  @Route({
    method: 'GET',
    path: 'v1/webhooks/:id/attempts',
    role: 'admin',
    summary: 'The latest attempts, and the events that have failed',
    answers: [[200, WebhookAttempts]],
  })
  attempts(@PathId() id: string): Promise<WebhookAttempts> {
    return this.webhooks.attempts(id);
  }

  @Route({
    method: 'POST',
    path: 'v1/webhooks/:id/replay',
    role: 'admin',
    summary: 'Send the events again, from an index or a time on',
    body: WebhookReplay,
    answers: [[200, Webhook]],
  })
  async replay(@PathId() id: string, @Req() request: Request): Promise<Webhook> {
    return this.logged(
      'replayed',
      request,
      await this.webhooks.replay(id, await bodyOf(request, WebhookReplay)),
    );
  }

  @Route({
    method: 'POST',
    path: 'v1/webhooks/:id/rotate',
    role: 'admin',
    summary: 'Make a new secret. The old one signs too during an overlap',
    body: WebhookRotation,
    answers: [[200, WebhookWithSecret]],
  })
  async rotate(@PathId() id: string, @Req() request: Request): Promise<WebhookWithSecret> {
    const { overlapSeconds } = await bodyOf(request, WebhookRotation);
    return this.logged('given a new secret', request, await this.webhooks.rotate(id, overlapSeconds));
  }

  @Route({
    method: 'POST',
    path: 'v1/webhooks/:id/enable',
    role: 'admin',
    summary: 'Go on where delivery stopped, and try every failed event again now',
    answers: [[200, Webhook]],
  })
  async enable(@PathId() id: string, @Req() request: Request): Promise<Webhook> {
    return this.logged('enabled', request, await this.webhooks.enable(id));
  }

  @Route({
    method: 'POST',
    path: 'v1/webhooks/:id/disable',
    role: 'admin',
    summary: 'Stop delivery. Events wait until it is enabled',
    answers: [[200, Webhook]],
  })
  async disable(@PathId() id: string, @Req() request: Request): Promise<Webhook> {
    return this.logged('disabled', request, await this.webhooks.disable(id, request.caller.tokenId));
  }

  @Route({
    method: 'POST',
    path: 'v1/webhooks/:id/discard',
    role: 'admin',
    summary: 'Drop the events that are retrying or abandoned',
    answers: [[200, Webhook]],
  })
  async discard(@PathId() id: string, @Req() request: Request): Promise<Webhook> {
    return this.logged('cleared of failed events', request, await this.webhooks.discard(id));
  }

  private logged<T extends { id: string }>(what: string, { caller }: Request, webhook: T): T {
    this.logger.info({ webhookId: webhook.id, by: caller.tokenId }, `webhook ${what}`);
    return webhook;
  }
}
