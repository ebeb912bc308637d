import { EventEmitter, once } from 'node:events';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { FreshnessStatement } from '#evidence';
import { yieldToRequests } from '#scheduling';
import { Problems } from '#service';
import { Ledger, type Snapshot } from '../../core/index.js';

const HEARTBEAT_MS = 5000;
/** How often followers look for items that other replicas have acknowledged. */
const POLL_MS = 40;
/** A follower that lacks more items than this gives way to other work. */
const CATCHING_UP = 32;

/** A confirmed log, and the signed statement of what its feed holds. */
export interface FeedHead {
  snapshot: Snapshot;
  freshness: FreshnessStatement;
}

/** Items as canonical JSON, starting at `from`. The part that reaches a head carries its statement. */
export interface FeedPart {
  from: number;
  items: string[];
  freshness?: FreshnessStatement;
}

/** Reads the feed, and has a freshness statement signed after new items and at a steady interval. */
@Injectable()
export class Feed implements OnApplicationBootstrap, OnModuleDestroy {
  latest?: FeedHead;
  private readonly heads = new EventEmitter().setMaxListeners(0);
  private readonly stopping = new AbortController();
  private followers = 0;
  private failure?: { error: unknown };
  private due = 0;
  private knownCount = 0;
  private refreshing?: Promise<void>;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly ledger: Ledger,
    private readonly problems: Problems,
  ) {}

  onApplicationBootstrap(): void {
    this.timer = setInterval(() => this.tick(), POLL_MS);
  }

  /** This replica has seen the feed reach `count` items. */
  noteCount(count: number): void {
    this.knownCount = count;
    if (this.followers > 0 && this.isBehind()) this.tick();
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.timer);
    this.stopping.abort();
    await this.refreshing;
  }

  head(): Promise<FeedHead> {
    return this.ledger.read(async (view) => ({
      snapshot: view.snapshot,
      freshness: await this.ledger.sign(view).freshness(),
    }));
  }

  /**
   * The head now, and then each new one. A slow follower skips to the newest, so nothing piles up for it.
   * While no head can be signed it waits, or with `failFast` throws the cause.
   */
  async *follow(until: AbortSignal, { failFast = false } = {}): AsyncGenerator<FeedHead> {
    const signal = AbortSignal.any([until, this.stopping.signal]);
    this.followers++;
    try {
      let seen = this.latest;
      yield await this.head();
      while (!signal.aborted) {
        if (seen === this.latest) await once(this.heads, 'head', { signal }).catch(() => undefined);
        if (failFast && this.failure) throw this.failure.error;
        if (seen === this.latest) continue;
        seen = this.latest;
        if (seen && !signal.aborted) yield seen;
      }
    } finally {
      this.followers--;
    }
  }

  /** The items from `from` up to a head, in parts of about `bytes`. */
  async *parts(head: FeedHead, from: number, bytes?: number): AsyncGenerator<FeedPart> {
    for (let next = from; ;) {
      if (head.freshness.count - next > CATCHING_UP) await yieldToRequests();
      const items = await head.snapshot.feedItems(next, bytes);
      const isLast = next + items.length >= head.freshness.count;
      yield { from: next, items, freshness: isLast ? head.freshness : undefined };
      if (isLast) return;
      next += items.length;
    }
  }

  private isBehind(): boolean {
    const { freshness, snapshot } = this.latest ?? {};
    // Mirrors learn of a rotation from a statement, so one follows each step at once.
    return this.knownCount > (freshness?.count ?? 0) || this.ledger.keys.index > (snapshot?.keys.index ?? 0);
  }

  private tick(): void {
    if (this.stopping.signal.aborted || (this.followers === 0 && performance.now() < this.due)) return;
    this.refreshing ??= this.refresh().finally(() => (this.refreshing = undefined));
  }

  private async refresh(): Promise<void> {
    try {
      if (!this.isBehind() && performance.now() < this.due) {
        this.knownCount = (await this.ledger.readSigned()).feedCount;
        if (!this.isBehind()) return;
      }
      do {
        this.due =
          performance.now() + Math.min(HEARTBEAT_MS, (this.ledger.record.freshnessWindowSeconds * 1000) / 3);
        this.latest = await this.head();
        this.failure = undefined;
        this.heads.emit('head');
      } while (this.isBehind() && !this.stopping.signal.aborted);
    } catch (error) {
      // No statement goes out, so mirrors close when their last one expires.
      this.problems.log(error);
      this.failure = { error };
      this.heads.emit('head');
      await new Promise((resolve) => setTimeout(resolve, 250));
      this.due = 0;
    }
  }
}
