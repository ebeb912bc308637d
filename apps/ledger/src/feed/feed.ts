import { EventEmitter, once } from 'node:events';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { signStatement, type FreshnessStatement } from '#evidence';
import { Problems } from '../http/problem.js';
import { Log } from '../log/log.js';
import type { Snapshot } from '../log/snapshot.js';
import { spareTime } from '../turns/spare-time.js';
import { readPage } from './page.js';

const HEARTBEAT_MS = 5000;
/** How often followers look for items that other replicas have acknowledged. */
const POLL_MS = 40;
/** A follower that lacks more items than this gives way to other work. */
const CATCHING_UP = 32;

/** A confirmed log, and the statement that vouches for its feed. */
export interface Pulse {
  snapshot: Snapshot;
  freshness: FreshnessStatement;
}

/** Items as canonical JSON, starting at `from`. The last part of each pulse carries its statement. */
export interface FeedPart {
  from: number;
  items: string[];
  freshness?: FreshnessStatement;
}

/** Reads the feed, and signs a freshness statement after new items and at a steady beat. */
@Injectable()
export class Feed implements OnApplicationBootstrap, OnModuleDestroy {
  latest?: Pulse;
  private readonly pulses = new EventEmitter().setMaxListeners(0);
  private readonly stopping = new AbortController();
  private followers = 0;
  private due = 0;
  private knownCount = 0;
  private beating?: Promise<void>;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly log: Log,
    private readonly problems: Problems,
  ) {}

  onApplicationBootstrap(): void {
    this.timer = setInterval(() => this.tick(), POLL_MS);
    this.log.listeners.add(({ progress }) => {
      this.knownCount = progress.trees.feed.size;
      if (this.followers > 0 && this.isBehind()) this.tick();
    });
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.timer);
    this.stopping.abort();
    await this.beating;
  }

  async pulse(): Promise<Pulse> {
    const confirmed = await this.log.confirm();
    const { snapshot } = confirmed;
    const members = {
      count: snapshot.progress.trees.feed.size,
      feedRoot: snapshot.seal.feedRoot,
      ...this.log.validity(confirmed),
    };
    return {
      snapshot,
      freshness: await signStatement(
        { type: 'freshness', ...members },
        this.log.identity.signer,
        new Date(confirmed.asOf),
      ),
    };
  }

  page({ snapshot, freshness }: Pulse, from: number, bytes?: number): Promise<string[]> {
    return readPage(snapshot.db, from, freshness.count, bytes);
  }

  /** A pulse now, and then each new one. A slow follower skips to the newest, so nothing piles up for it. */
  async *follow(until: AbortSignal): AsyncGenerator<Pulse> {
    const signal = AbortSignal.any([until, this.stopping.signal]);
    this.followers++;
    try {
      let seen = this.latest;
      yield await this.pulse();
      while (!signal.aborted) {
        if (seen === this.latest) await once(this.pulses, 'pulse', { signal }).catch(() => undefined);
        seen = this.latest;
        if (seen && !signal.aborted) yield seen;
      }
    } finally {
      this.followers--;
    }
  }

  /** What takes a follower from `from` to a pulse. */
  async *parts(pulse: Pulse, from: number, bytes?: number): AsyncGenerator<FeedPart> {
    for (let next = from; ;) {
      if (pulse.freshness.count - next > CATCHING_UP) await spareTime();
      const items = await this.page(pulse, next, bytes);
      const isLast = next + items.length >= pulse.freshness.count;
      yield { from: next, items, freshness: isLast ? pulse.freshness : undefined };
      if (isLast) return;
      next += items.length;
    }
  }

  private isBehind(): boolean {
    return this.knownCount > (this.latest?.freshness.count ?? 0);
  }

  private tick(): void {
    if (this.stopping.signal.aborted || (this.followers === 0 && performance.now() < this.due)) return;
    this.beating ??= this.beat().finally(() => (this.beating = undefined));
  }

  private async beat(): Promise<void> {
    try {
      if (!this.isBehind() && performance.now() < this.due) {
        this.knownCount = (await this.log.projector.progress()).trees.feed.size;
        if (!this.isBehind()) return;
      }
      do {
        this.due =
          performance.now() +
          Math.min(HEARTBEAT_MS, (this.log.identity.record.freshnessWindowSeconds * 1000) / 3);
        this.latest = await this.pulse();
        this.pulses.emit('pulse');
      } while (this.isBehind() && !this.stopping.signal.aborted);
    } catch (error) {
      // No statement goes out, so mirrors close when their last one expires.
      this.problems.log(error);
      await new Promise((resolve) => setTimeout(resolve, 250));
      this.due = 0;
    }
  }
}
