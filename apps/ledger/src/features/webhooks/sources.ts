import { Injectable } from '@nestjs/common';
import type { FindingItem, Severity, WebhookEvent } from '#api';
import type { z } from 'zod';
import type { FeedItem } from '#rules';
import type { Snapshot } from '../../core/index.js';
import { Feed } from '../feed/index.js';
import { Findings } from '../findings/index.js';
import { bisect } from './bisect.js';
import { ofErasure, ofFeedItem, ofFinding, type Occurrence } from './messages.js';

/** Small, since a part stays in memory for each queue that is full. */
const PART_BYTES = 32 * 1024;

/** How many of the findings that an erasure ends get an event each. It may end a hundred thousand. */
const ERASED_EVENTS = { violation: 10, notice: 0 };
/** A large erasure takes many entries. Those that follow each other within this time count as one. */
const SAME_ERASURE_MS = 60_000;

/** A cursor, and the event that stands just before it if there is one. */
export interface Step {
  occurrence?: Occurrence;
  cursor: string;
}

/** Reads each kind of event from the log. For all of them, a log size is a cursor. */
@Injectable()
export class Sources {
  constructor(
    private readonly feed: Feed,
    private readonly findings: Findings,
  ) {}

  /** Goes on until `signal` is aborted. It throws if a store fails. */
  follow(event: WebhookEvent, cursor: string, signal: AbortSignal): AsyncGenerator<Step> {
    return event === 'revocation'
      ? this.revocations(Number(cursor), signal)
      : this.changes(event, cursor, signal);
  }

  private async *changes(
    severity: z.infer<typeof Severity>,
    cursor: string,
    signal: AbortSignal,
  ): AsyncGenerator<Step> {
    const erased = { at: -Infinity, count: 0, summedUp: 0 };
    const occurrenceOf = (item: FindingItem) => {
      if (item.erasure === undefined) return ofFinding(item);
      const at = Date.parse(item.changedAt);
      Object.assign(erased, { at, count: at - erased.at > SAME_ERASURE_MS ? 1 : erased.count + 1 });
      if (erased.count <= ERASED_EVENTS[severity]) return ofFinding(item);
      if (erased.summedUp === item.logSize) return undefined;
      erased.summedUp = item.logSize;
      return ofErasure(item);
    };
    for await (const page of this.findings.follow({ severity, cursor }, signal)) {
      for (const item of page.items) yield { occurrence: occurrenceOf(item), cursor: item.cursor };
      yield { cursor: page.cursor };
    }
  }

  private async *revocations(from: number, signal: AbortSignal): AsyncGenerator<Step> {
    let seq: number | undefined;
    for await (const head of this.feed.follow(signal, { failFast: true })) {
      // A head that was signed before the cursor was set cannot tell where in the feed that is.
      if (head.snapshot.size < from) continue;
      seq ??= await firstItemFrom(head.snapshot, from);
      for await (const { items } of this.feed.parts(head, seq, PART_BYTES)) {
        for (const item of items.map(parseItem))
          yield { occurrence: ofFeedItem(item), cursor: String(item.index + 1) };
        seq += items.length;
      }
      yield { cursor: String((from = head.snapshot.size)) };
    }
  }
}

const parseItem = (json: string): FeedItem => JSON.parse(json) as FeedItem;

const firstItemFrom = (snapshot: Snapshot, index: number): Promise<number> =>
  bisect(0, snapshot.feedCount, async (seq) =>
    (await snapshot.feedItems(seq, 1)).some((json) => parseItem(json).index >= index),
  );
