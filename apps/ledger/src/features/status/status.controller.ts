import { Controller, Req } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { notFound, StatusAnswers, StatusOptions, StatusRequest } from '#api';
import { StatusStatement } from '#evidence';
import { bodyOf, DirectRoute, pathIdOf, queryOf, Route, sendJson, type Request } from '#service';
import { GetStatus } from './get-status.query.js';

@Controller()
export class StatusController {
  constructor(private readonly queries: QueryBus) {}

  @DirectRoute({
    method: 'GET',
    path: 'v1/status/:id',
    servedBy: 'status',
    role: 'status',
    summary: "Whether a Mandate's or Decision's chain is revoked, signed",
    query: StatusOptions,
    answers: [[200, StatusStatement]],
  })
  async one(request: Request, reply: FastifyReply): Promise<void> {
    const id = pathIdOf(request);
    if (id === '') throw notFound('an object with no id');
    const [statement] = await this.queries.execute(new GetStatus([id], queryOf(request, StatusOptions)));
    sendJson(reply, 200, statement);
  }

  @Route({
    method: 'POST',
    path: 'v1/status',
    servedBy: 'status',
    role: 'status',
    summary: 'The status of many objects, in the order asked',
    body: StatusRequest,
    answers: [[200, StatusAnswers]],
  })
  async many(@Req() request: Request): Promise<{ items: StatusStatement[] }> {
    const { ids, ...options } = await bodyOf(request, StatusRequest);
    return { items: await this.queries.execute(new GetStatus(ids, options)) };
  }
}
