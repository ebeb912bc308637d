import { randomBytes } from 'node:crypto';
import { urlToHttpOptions } from 'node:url';
import { Injectable } from '@nestjs/common';
import type {
  Webhook,
  WebhookAttempt,
  WebhookAttempts,
  WebhookReplay,
  WebhookRequest,
  WebhookWithSecret,
} from '#api';
import { Refusal } from '#hacp';
import { unique } from '#rules';
import { withDeadline } from '#scheduling';
import { AddressGuard, hostOf, newSecrets, rotated } from '#webhooks';
import { Ledger, type Snapshot } from '../../core/index.js';
import { attemptsOf, describe } from './describe.js';
import { Endpoint } from './endpoint.js';
import { NO_HISTORY, withAttempts } from './history.js';
import { firstIndexFrom } from './log-time.js';
import { messageOf, ofTest } from './messages.js';
import { rewound, startingAt, withoutFailed, withRetriesReset, type Progress } from './progress.js';
import { disabledFor, WebhookStore, type StoredWebhook } from './store.js';

const RESOLVE_MS = 2000;

/** What an operator can do with webhooks. A change is only stored here, and the replica that delivers picks it up. */
@Injectable()
export class Webhooks {
  constructor(
    private readonly ledger: Ledger,
    private readonly store: WebhookStore,
    private readonly guard: AddressGuard,
  ) {}

  async create({ url, events }: WebhookRequest): Promise<WebhookWithSecret> {
    await this.checkUrl(new URL(url));
    const snapshot = await this.ledger.readSigned();
    const webhook: StoredWebhook = {
      id: `wh_${randomBytes(9).toString('hex')}`,
      settings: { url, createdAt: new Date().toISOString(), secrets: newSecrets() },
      disabled: null,
      epoch: 0,
      progress: startingAt(snapshot.size, unique(events)),
      history: NO_HISTORY,
    };
    await this.store.insert(webhook);
    return { ...(await describe(webhook, snapshot)), secret: webhook.settings.secrets.current };
  }

  async list(): Promise<Webhook[]> {
    const webhooks = await this.store.all();
    const snapshot = await this.ledger.readSigned();
    return Promise.all(webhooks.map((webhook) => describe(webhook, snapshot)));
  }

  async show(id: string): Promise<Webhook> {
    return this.described(await this.store.get(id));
  }

  delete(id: string): Promise<void> {
    return this.store.delete(id);
  }

  async attempts(id: string): Promise<WebhookAttempts> {
    return attemptsOf(await this.store.get(id));
  }

  /** One attempt, from this replica. It is logged, but is never retried and never disables the webhook. */
  async test(id: string): Promise<WebhookAttempt> {
    const { url, secrets } = (await this.store.get(id)).settings;
    const message = messageOf(id, ofTest(id, (await this.ledger.readSigned()).size - 1));
    const endpoint = new Endpoint(url, this.guard);
    const { attempt } = await endpoint.send(message, secrets).finally(() => endpoint.close());
    await this.store.change(id, ({ history }) => ({ history: withAttempts(history, [attempt]) }));
    return attempt;
  }

  async replay(id: string, from: WebhookReplay): Promise<Webhook> {
    const index = await indexOf(from, await this.ledger.readSigned());
    return this.steer(id, (progress) => rewound(progress, index));
  }

  async rotate(id: string, overlapSeconds: number): Promise<WebhookWithSecret> {
    const webhook = await this.store.change(id, ({ settings }) => ({
      settings: { ...settings, secrets: rotated(settings.secrets, overlapSeconds * 1000, Date.now()) },
    }));
    return { ...(await this.described(webhook)), secret: webhook.settings.secrets.current };
  }

  enable(id: string): Promise<Webhook> {
    return this.steer(id, withRetriesReset, { disabled: null });
  }

  async disable(id: string, by: string): Promise<Webhook> {
    const change = ({ disabled }: StoredWebhook) => ({
      disabled: disabled ?? disabledFor(`disabled by the token ${by}`),
    });
    return this.described(await this.store.change(id, change));
  }

  discard(id: string): Promise<Webhook> {
    return this.steer(id, withoutFailed);
  }

  /** Changes the progress. The new epoch makes the replica that delivers start again from there. */
  private async steer(
    id: string,
    change: (progress: Progress) => Progress,
    more: Partial<StoredWebhook> = {},
  ): Promise<Webhook> {
    return this.described(
      await this.store.change(id, ({ epoch, progress }) => ({
        epoch: epoch + 1,
        progress: change(progress),
        ...more,
      })),
    );
  }

  private async described(webhook: StoredWebhook): Promise<Webhook> {
    return describe(webhook, await this.ledger.readSigned());
  }

  /** An early warning only: the guard checks again at each connection. A name that does not resolve yet is accepted. */
  private async checkUrl(url: URL): Promise<void> {
    try {
      urlToHttpOptions(url);
    } catch {
      throw new Refusal('BAD_BODY', 'url: write a % in its user or password as %25');
    }
    await withDeadline(this.guard.addressesOf(hostOf(url)), RESOLVE_MS, 'resolving').catch(
      (error: unknown) => {
        if (error instanceof Refusal && error.code === 'ADDRESS_NOT_ALLOWED') throw error;
      },
    );
  }
}

async function indexOf({ fromIndex = 0, fromTime }: WebhookReplay, snapshot: Snapshot): Promise<number> {
  if (fromIndex > snapshot.size)
    throw new Refusal('BAD_BODY', `fromIndex: past the log's size, which is ${snapshot.size}`);
  if (fromTime === undefined) return fromIndex;
  const time = Date.parse(fromTime);
  if (time > Date.now()) throw new Refusal('BAD_BODY', 'fromTime: that time has not come yet');
  return firstIndexFrom(snapshot, time);
}
