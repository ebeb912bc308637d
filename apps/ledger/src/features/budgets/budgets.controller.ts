import { Controller, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { Acknowledgement, LoggedReviews, ReservationRequest, ReviewQuery } from '#api';
import { LIMITS, Usage } from '#rules';
import {
  ConcurrencyLimit,
  DirectRoute,
  PathId,
  queryOf,
  readBody,
  Route,
  sendJson,
  type Request,
} from '#service';
import { GetUsage } from './get-usage.query.js';
import { ListReviews } from './list-reviews.query.js';
import { Reserve } from './reserve.command.js';

/** Two records, and room for the object around them. */
const MAX_BODY_BYTES = 2 * LIMITS.recordBytes + 1024;

/** Receivers and agents ask these while they act, as they ask a status. */
const read = { method: 'GET', role: 'reader', orRole: 'agent', servedBy: 'status' } as const;

@Controller()
export class BudgetsController {
  private readonly questions = new ConcurrencyLimit(256, 'questions about usage and reviews');

  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @DirectRoute({
    method: 'POST',
    path: 'v1/reservations',
    servedBy: 'ingest',
    role: 'writer',
    summary: "Claim an action's share of every total above it, and log its envelope",
    body: ReservationRequest,
    answers: [
      [201, Acknowledgement],
      [200, Acknowledgement],
    ],
  })
  async reserve(request: Request, reply: FastifyReply): Promise<void> {
    const { created, answer } = await this.commands.execute(
      new Reserve(await readBody(request, MAX_BODY_BYTES), request.caller.tokenId),
    );
    sendJson(reply, created ? 201 : 200, answer);
  }

  @Route({
    ...read,
    path: 'v1/usage/:id',
    summary: "What is used and left of a Decision's or Mandate's totals",
    answers: [[200, Usage]],
  })
  usage(@PathId() id: string, @Req() request: Request): Promise<Usage> {
    return this.questions.hold(() => this.queries.execute(new GetUsage(id, request.caller)));
  }

  @Route({
    ...read,
    path: 'v1/reviews',
    summary: 'The reviews of an envelope that count, with their proofs',
    query: ReviewQuery,
    answers: [[200, LoggedReviews]],
  })
  reviews(@Req() request: Request): Promise<LoggedReviews> {
    const { actionDigest } = queryOf(request, ReviewQuery);
    return this.questions.hold(() => this.queries.execute(new ListReviews(actionDigest, request.caller)));
  }
}
