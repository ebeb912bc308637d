import { pauseAfter, WebhookEndpoint, type AddressGuard, type Secrets } from '#webhooks';
import type { Channel, Delivery, WaitingRequest } from './channel.js';

/** Posts one event for each request to the operator's endpoint, which passes it on by chat, push or SMS. */
export class WebhookChannel implements Channel {
  readonly name = 'webhook';
  readonly requestsPerMessage = 1;
  readonly quietMs = 0;
  private readonly endpoint: WebhookEndpoint;
  private readonly secrets: Secrets;

  /** Each of the secrets signs, so that the endpoint can move from one to another. */
  constructor(url: string, [current, ...others]: [string, ...string[]], guard: AddressGuard) {
    this.endpoint = new WebhookEndpoint(url, guard);
    this.secrets = { current, old: others.map((secret) => ({ secret, until: Infinity })) };
  }

  async send([{ createdAt, ...data }]: [WaitingRequest, ...WaitingRequest[]]): Promise<Delivery> {
    const body = JSON.stringify({ type: 'request.pending', timestamp: createdAt, data });
    // The id is the same on each attempt and each replica, so the endpoint can drop a repeat.
    const { status, error, retryAfter } = await this.endpoint.post(`evt_${data.id}`, body, this.secrets);
    if (error === undefined) return { result: 'delivered' };
    const pauseMs = pauseAfter(status, retryAfter, Date.now());
    return { result: 'failed', error, isPermanent: status === 410, pauseMs };
  }

  close(): void {
    this.endpoint.close();
  }
}
