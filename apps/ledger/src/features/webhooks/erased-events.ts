import { Inject, Injectable } from '@nestjs/common';
import type { FindingItem } from '#api';
import { scrub, type State } from '#storage';
import { STATE } from '../../config/state.js';
import { Ledger } from '../../core/index.js';
import { Findings } from '../findings/index.js';
import type { Message } from './messages.js';
import { withEachQueue } from './progress.js';
import { WebhookStore } from './store.js';

/** Keeps what is erased out of the webhooks' queues, which hold copies of findings. */
@Injectable()
export class ErasedEvents {
  constructor(
    private readonly ledger: Ledger,
    private readonly findings: Findings,
    private readonly store: WebhookStore,
    @Inject(STATE) private readonly state: State,
  ) {}

  /** Resolves once neither the findings nor the queues hold anything that the log's first `size` entries erase. */
  async forgetUpTo(size: number, signal: AbortSignal): Promise<void> {
    await this.findings.untilJudged(size, signal);
    const webhooks = (await this.store.all()).filter(({ progress }) =>
      progress.queues.some(({ event }) => event !== 'revocation'),
    );
    for (const { id } of webhooks) {
      // The new epoch comes first. It stops the replica that delivers from storing an event that it read before the erasure.
      const webhook = await this.store.changeIfThere(id, ({ epoch }) => ({ epoch: epoch + 1 }));
      const erased = await this.among(webhook?.progress.queues.flatMap(({ queued }) => queued) ?? []);
      if (erased.size === 0) continue;
      await this.store.changeIfThere(id, ({ epoch, progress }) => ({
        epoch: epoch + 1,
        progress: withEachQueue(progress, ({ queued }) => ({
          queued: queued.filter(({ eventId }) => !erased.has(eventId)),
        })),
      }));
    }
    // Events that were delivered, and webhooks that were deleted, may have left copies too.
    await scrub(this.state);
  }

  /** The ids of those of these events that tell of an erased entry. */
  async among(messages: readonly Message[]): Promise<Set<string>> {
    const items = messages.flatMap(({ eventId, type, body }) =>
      FINDING_TYPES.includes(type) ? { ...(JSON.parse(body) as { data: FindingItem }).data, eventId } : [],
    );
    if (items.length === 0) return new Set();
    const erased = await this.findings.erasedSince(await this.ledger.readSigned(), items);
    return new Set(items.filter(({ cursor }) => erased.has(cursor)).map(({ eventId }) => eventId));
  }
}

const FINDING_TYPES = ['violation', 'notice', 'finding.retracted', 'finding.erased'];
