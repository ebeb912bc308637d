import { Controller, Req, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Decimal, FeedPage, FeedQuery, MIRROR_HEADER, MirrorSecret } from '#api';
import { parseAs } from '#hacp';
import { ConcurrencyLimit, queryOf, Route, sendEvents, SSE, type Request } from '#service';
import { Feed, type FeedPart } from './feed.js';
import { Receivers } from './receivers.js';

/** Small, since a part stays in memory for each follower that stalls. */
const PART_BYTES = 32 * 1024;

const LastEventId = z.object({ 'last-event-id': Decimal.optional() });

@Controller()
export class FeedController {
  private readonly streams = new ConcurrencyLimit(2048, 'feed streams');

  constructor(
    private readonly feed: Feed,
    private readonly receivers: Receivers,
  ) {}

  @Route({
    method: 'GET',
    path: 'v1/feed',
    servedBy: 'status',
    role: 'feed',
    summary: 'A page of the revocation feed, and a statement about the whole of it',
    query: FeedQuery,
    answers: [[200, FeedPage]],
  })
  async page(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const { from = 0 } = queryOf(request, FeedQuery);
    this.receivers.noteFollower(request.caller.tokenId, mirrorSecretOf(request));
    const head = await this.feed.head();
    const items = await head.snapshot.feedItems(from);
    void reply
      .type('application/json')
      .send(`{"items":[${items.join()}],"freshness":${JSON.stringify(head.freshness)}}`);
  }

  @Route({
    method: 'GET',
    path: 'v1/feed/stream',
    servedBy: 'status',
    role: 'feed',
    summary: 'The feed as Server-Sent Events, item and freshness. Resume with Last-Event-ID',
    query: FeedQuery,
    answers: [[200, { [SSE]: z.string() }]],
  })
  stream(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const last = parseAs(LastEventId, request.headers, 'BAD_QUERY')['last-event-id'];
    const from = last === undefined ? (queryOf(request, FeedQuery).from ?? 0) : last + 1;
    return this.receivers.noteWhile(request.caller.tokenId, mirrorSecretOf(request), async () =>
      this.streams.hold(() => sendEvents(reply, (signal) => this.events(from, signal))),
    );
  }

  private async *events(from: number, signal: AbortSignal): AsyncGenerator<string> {
    let next = from;
    for await (const head of this.feed.follow(signal)) {
      for await (const part of this.feed.parts(head, next, PART_BYTES)) yield eventsOf(part);
      next = Math.max(next, head.freshness.count);
    }
  }
}

const mirrorSecretOf = ({ headers }: Request): string | undefined =>
  MirrorSecret.safeParse(headers[MIRROR_HEADER]).data;

function eventsOf({ from, items, freshness }: FeedPart): string {
  const text = items.map((item, i) => `event: item\nid: ${from + i}\ndata: ${item}\n\n`).join('');
  return freshness ? `${text}event: freshness\ndata: ${JSON.stringify(freshness)}\n\n` : text;
}
