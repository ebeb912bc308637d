import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { notFound, type FeedPosition, type ReceiverInfo, type ReceiverList } from '#api';
import { digestOf, Refusal } from '#hacp';
import type { FeedItem } from '#rules';
import { Problems } from '#service';
import { hasExpired, Tokens } from '../../access/index.js';
import { Ledger, type Snapshot } from '../../core/index.js';
import { MAX_MIRRORS_PER_TOKEN, mirrorIdOf, Mirrors, SILENT_AFTER_MS, type MirrorRow } from './mirrors.js';

const STREAM_NOTED_EVERY_MS = 5000;

/** Who follows the feed, and how much of it each holds. */
@Injectable()
export class Receivers {
  /** By `seq`. An item never changes. */
  private readonly digests = new LRUCache<number, string>({ max: 1000 });
  private readonly recentFollowers = new LRUCache<string, true>({ max: 10_000, ttl: 15_000 });

  constructor(
    private readonly ledger: Ledger,
    private readonly mirrors: Mirrors,
    private readonly tokens: Tokens,
    private readonly problems: Problems,
  ) {}

  async report(
    token: string,
    { mirror: secret, name, count, lastItem, stopped }: FeedPosition,
  ): Promise<void> {
    const isTrue = stopped ?? (await this.isInFeed(count, lastItem));
    // A mirror that follows some other feed is still listed, so that nobody takes it to have this one.
    const isKept = await this.mirrors.note({
      token,
      secret,
      name,
      stopped,
      count: isTrue ? count : undefined,
    });
    if (!isTrue) throw new Refusal('BAD_BODY', `count, lastItem: this ledger's feed has no such position`);
    if (!isKept)
      throw new Refusal(
        'TOO_MANY_OPEN',
        `at most ${MAX_MIRRORS_PER_TOKEN} mirrors report under one token: use a second`,
      );
  }

  /**
   * Notes that someone reads the feed. Otherwise a mirror that never reports would be hidden by those that share its token.
   * The feed does not wait for this, and does not fail with it.
   */
  noteFollower(token: string, secret?: string): void {
    const id = mirrorIdOf({ token, secret });
    if (this.recentFollowers.has(id)) return;
    this.recentFollowers.set(id, true);
    this.mirrors.note({ token, secret }).catch((error: unknown) => {
      this.recentFollowers.delete(id);
      this.problems.log(error);
    });
  }

  /**
   * Runs a follower's stream. A follower that names no mirror sends no reports, so its open stream is its only sign of
   * life. Without that it could be forgotten as dead, and nothing would wait for it.
   */
  async noteWhile(token: string, secret: string | undefined, stream: () => Promise<void>): Promise<void> {
    this.noteFollower(token, secret);
    if (secret !== undefined) return stream();
    const timer = setInterval(() => this.noteFollower(token), STREAM_NOTED_EVERY_MS);
    await stream().finally(() => clearInterval(timer));
  }

  async list(): Promise<ReceiverList> {
    const count = await this.ledger.read(({ snapshot }) => snapshot.feedCount);
    const [rows, tokens] = await Promise.all([this.mirrors.list(), this.tokens.list()]);
    const names = new Map(tokens.map(({ id, name }) => [id, name]));
    const heardFrom = new Set(rows.map(({ token }) => token));
    const unheard = tokens.filter(
      ({ id, roles, expiresAt }) => roles.includes('feed') && !hasExpired(expiresAt) && !heardFrom.has(id),
    );
    const items = [
      // A mirror stays listed when its token is deleted, since it goes on answering checks for a while.
      ...rows.map((row) => infoOf(row, count, names.get(row.token))),
      ...unheard.map(({ id, name }): ReceiverInfo => ({ token: { id, name }, state: 'unreported' })),
    ];
    const orderOf = ({ token, name = '' }: ReceiverInfo) => `${token.name ?? ''} ${token.id} ${name}`;
    return { count, items: items.sort((a, b) => orderOf(a).localeCompare(orderOf(b))) };
  }

  /** Forgets a mirror that has died. One that was heard from lately has not, and so stays. */
  async forget(id: string): Promise<void> {
    const row = (await this.mirrors.list()).find((each) => each.id === id);
    if (!row) throw notFound('the mirror');
    if (!isSilent(row))
      throw new Refusal(
        'FORBIDDEN',
        `the mirror was heard from in the last ${SILENT_AFTER_MS / 1000} s, so it may be running. If it has died, try again then`,
      );
    await this.mirrors.forget(id);
  }

  /** When the item with this `seq` was logged. */
  async recordedAt(seq: number): Promise<string | undefined> {
    return (await this.ledger.read(({ snapshot }) => itemAt(snapshot, seq)))?.recordedAt;
  }

  private async isInFeed(count: number, lastItem?: string): Promise<boolean> {
    if (count === 0) return lastItem === undefined;
    const seq = count - 1;
    if (!this.digests.has(seq)) {
      const item = await this.ledger.read(({ snapshot }) => itemAt(snapshot, seq));
      if (!item) return false;
      this.digests.set(seq, digestOf(item));
    }
    return this.digests.get(seq) === lastItem;
  }
}

async function itemAt(snapshot: Snapshot, seq: number): Promise<FeedItem | undefined> {
  const [text] = await snapshot.feedItems(seq, 1);
  return text === undefined ? undefined : (JSON.parse(text) as FeedItem);
}

const isSilent = ({ heard_at }: MirrorRow): boolean => Date.now() - heard_at > SILENT_AFTER_MS;

function infoOf(row: MirrorRow, feedCount: number, tokenName?: string): ReceiverInfo {
  const { id, token, name, held, heard_at } = row;
  return {
    id,
    token: { id: token, name: tokenName },
    name: name === null ? undefined : (JSON.parse(name) as string),
    state: held === null ? 'unreported' : isSilent(row) ? 'silent' : held < feedCount ? 'behind' : 'current',
    count: held ?? undefined,
    heardAt: new Date(heard_at).toISOString(),
  };
}
