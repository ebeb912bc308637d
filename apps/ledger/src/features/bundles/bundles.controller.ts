import { Controller, Req, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { BundleQuery } from '#evidence';
import { Closed, ConcurrencyLimit, NDJSON, queryOf, Route, sendStream, type Request } from '#service';
import { ExportBundle } from './export-bundle.query.js';

@Controller()
export class BundlesController {
  private readonly exports = new ConcurrencyLimit(8, 'exports');

  constructor(private readonly queries: QueryBus) {}

  @Route({
    method: 'GET',
    path: 'v1/bundles',
    role: 'reader',
    servedBy: 'audit',
    summary: 'A signed bundle, for checking offline',
    query: BundleQuery,
    answers: [[200, { [NDJSON]: z.string() }]],
  })
  bundle(@Req() request: Request, @Res() reply: FastifyReply, @Closed() signal: AbortSignal): Promise<void> {
    const query = new ExportBundle(queryOf(request, BundleQuery), request.caller, signal);
    return this.exports.hold(async () => sendStream(reply, NDJSON, await this.queries.execute(query)));
  }
}
