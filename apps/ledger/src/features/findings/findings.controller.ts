import { Controller, Req, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { FindingCursor, FindingPage, FindingPageQuery, FindingStreamQuery } from '#api';
import { parseAs } from '#hacp';
import {
  Closed,
  ConcurrencyLimit,
  queryOf,
  Route,
  sendEvents,
  SSE,
  type Caller,
  type Request,
} from '#service';
import { Ledger } from '../../core/index.js';
import { Findings } from './findings.js';
import { checkCursor, ListFindings } from './list-findings.query.js';

const read = { method: 'GET', role: 'reader', servedBy: 'audit' } as const;

const LastEventId = z.object({ 'last-event-id': FindingCursor.optional() });

@Controller()
export class FindingsController {
  private readonly pages = new ConcurrencyLimit(64, 'searches of findings');
  private readonly streams = new ConcurrencyLimit(256, 'streams of findings');

  constructor(
    private readonly queries: QueryBus,
    private readonly findings: Findings,
    private readonly ledger: Ledger,
  ) {}

  @Route({
    ...read,
    path: 'v1/findings',
    summary: "Changes to the audit's findings, or those that are open now",
    query: FindingPageQuery,
    answers: [[200, FindingPage]],
  })
  list(@Req() request: Request, @Closed() signal: AbortSignal): Promise<FindingPage> {
    return this.pages.hold(() =>
      this.queries.execute(new ListFindings(queryOf(request, FindingPageQuery), request.caller, signal)),
    );
  }

  @Route({
    ...read,
    path: 'v1/findings/stream',
    summary: 'The changes as Server-Sent Events, finding and cursor. Resume with Last-Event-ID',
    query: FindingStreamQuery,
    answers: [[200, { [SSE]: z.string() }]],
  })
  stream(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    const query = queryOf(request, FindingStreamQuery);
    const cursor = parseAs(LastEventId, request.headers, 'BAD_QUERY')['last-event-id'] ?? query.cursor;
    return this.streams.hold(() =>
      sendEvents(reply, (signal) => this.events({ ...query, cursor }, request.caller, signal)),
    );
  }

  private async *events(
    query: FindingStreamQuery,
    caller: Caller,
    signal: AbortSignal,
  ): AsyncGenerator<string> {
    checkCursor(query.cursor ?? '0', (await this.ledger.readSigned()).size);
    for await (const { items, cursor } of this.findings.follow(query, signal, caller)) {
      const events = items.map(
        (item) => `event: finding\nid: ${item.cursor}\ndata: ${JSON.stringify(item)}\n\n`,
      );
      yield `${events.join('')}event: cursor\nid: ${cursor}\ndata: ${JSON.stringify({ cursor })}\n\n`;
    }
  }
}
