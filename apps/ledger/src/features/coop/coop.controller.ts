import { Controller, Req, Res } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import {
  CoopAcknowledgement,
  ErasedSessions,
  InteractionPageQuery,
  InteractionQuery,
  LineResult,
  LoggedInteraction,
  pageOf,
  Paging,
  type Page,
} from '#api';
import { AcceptanceRates, addToRates, LogEntry } from '#hcp';
import { LIMITS } from '#rules';
import {
  Closed,
  ConcurrencyLimit,
  limitOf,
  mediaTypeOf,
  NDJSON,
  PAGE_BYTES,
  PathId,
  queryOf,
  readBody,
  Route,
  sendStream,
  type Request,
} from '#service';
import { answerLines } from '../ingest/index.js';
import { FindInteractions } from './find-interactions.query.js';
import { ListErasures } from './list-erasures.query.js';
import { RecordEntries } from './record-entries.command.js';
import { RecordEntry } from './record-entry.command.js';
import type { Found } from './threads.js';

const read = { method: 'GET', role: 'reader', servedBy: 'audit' } as const;

@Controller()
export class CoopController {
  private readonly streams = new ConcurrencyLimit(16, 'NDJSON requests');
  private readonly searches = new ConcurrencyLimit(16, 'Co-Op searches');

  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Route({
    method: 'POST',
    path: 'v1/coop/:session/entries',
    role: 'writer',
    servedBy: 'ingest',
    summary: 'Record one HCP log entry, or one on each line',
    body: { 'application/json': LogEntry, [NDJSON]: z.string() },
    answers: [
      [201, CoopAcknowledgement],
      [200, { 'application/json': CoopAcknowledgement, [NDJSON]: LineResult }],
    ],
  })
  async record(
    @PathId() session: string,
    @Req() request: Request,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { caller } = request;
    if (mediaTypeOf(request) === NDJSON) {
      return this.streams.hold(() =>
        answerLines(request, reply, LIMITS.coopEntryBytes, (lines) =>
          this.commands.execute(new RecordEntries(lines, () => session, caller)),
        ),
      );
    }
    const { created, answer } = await this.commands.execute(
      new RecordEntry(session, await readBody(request, LIMITS.coopEntryBytes), caller),
    );
    void reply.status(created ? 201 : 200).send(answer);
  }

  @Route({
    method: 'GET',
    path: 'v1/coop/erasures',
    role: 'writer',
    summary: "The token's own sessions that have been erased",
    query: Paging,
    answers: [[200, ErasedSessions]],
  })
  erasures(@Req() request: Request, @Closed() signal: AbortSignal): Promise<ErasedSessions> {
    return this.queries.execute(new ListErasures(queryOf(request, Paging), request.caller, signal));
  }

  @Route({
    ...read,
    path: 'v1/coop/interactions',
    summary: 'Questions joined to their answers',
    query: InteractionPageQuery,
    answers: [[200, pageOf(LoggedInteraction)]],
  })
  page(@Req() request: Request, @Closed() signal: AbortSignal): Promise<Page<LoggedInteraction>> {
    const query = queryOf(request, InteractionPageQuery);
    return this.searches.hold(async () => {
      const items: LoggedInteraction[] = [];
      let bytes = 0;
      for await (const found of await this.queries.execute(
        new FindInteractions(query, request.caller, signal, query.cursor),
      )) {
        bytes += JSON.stringify(found.item).length;
        if (items.push(found.item) >= limitOf(query) || bytes > PAGE_BYTES)
          return { items, next: String(found.cursor) };
      }
      return { items, next: null };
    });
  }

  @Route({
    ...read,
    path: 'v1/coop/export',
    summary: 'Every matching interaction, as JSON Lines',
    query: InteractionQuery,
    answers: [[200, { [NDJSON]: LoggedInteraction }]],
  })
  export(@Req() request: Request, @Res() reply: FastifyReply, @Closed() signal: AbortSignal): Promise<void> {
    return this.searches.hold(async () =>
      sendStream(reply, NDJSON, asLines(await this.find(request, signal))),
    );
  }

  @Route({
    ...read,
    path: 'v1/coop/rates',
    summary: 'How often people accepted each shape',
    query: InteractionQuery,
    answers: [[200, AcceptanceRates]],
  })
  rates(@Req() request: Request, @Closed() signal: AbortSignal): Promise<AcceptanceRates> {
    return this.searches.hold(async () => {
      const rates: AcceptanceRates = {};
      for await (const { item } of await this.find(request, signal)) addToRates(rates, item);
      return rates;
    });
  }

  private find(request: Request, signal: AbortSignal): Promise<AsyncIterable<Found>> {
    return this.queries.execute(
      new FindInteractions(queryOf(request, InteractionQuery), request.caller, signal),
    );
  }
}

async function* asLines(found: AsyncIterable<Found>): AsyncGenerator<string> {
  for await (const { item } of found) yield `${JSON.stringify(item)}\n`;
}
