import type { WebhookAttempt } from '#api';
import { WebhookEndpoint, type Secrets } from '#webhooks';
import type { Message } from './messages.js';

export interface Answer {
  attempt: WebhookAttempt;
  /** The answer's Retry-After header. */
  retryAfter?: string;
}

/** An endpoint that reports each attempt as the attempt log keeps it. */
export class Endpoint extends WebhookEndpoint {
  /** Makes one attempt. It never rejects. */
  async send({ eventId, type, index, body }: Message, secrets: Secrets): Promise<Answer> {
    const [at, started] = [new Date().toISOString(), performance.now()];
    const { retryAfter, ...outcome } = await this.post(eventId, body, secrets);
    const durationMs = Math.round(performance.now() - started);
    return { attempt: { eventId, type, index, at, durationMs, ...outcome }, retryAfter };
  }
}
