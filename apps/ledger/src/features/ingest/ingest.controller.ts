import { Controller } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Acknowledgement, LineResult } from '#api';
import { ActionOutcome, HacpRecord, Review } from '#hacp';
import { LIMITS } from '#rules';
import {
  ConcurrencyLimit,
  DirectRoute,
  mediaTypeOf,
  NDJSON,
  readBody,
  sendJson,
  type Request,
} from '#service';
import { answerLines } from './ndjson.js';
import { RecordMany } from './record-many.command.js';
import { RecordOne } from './record-one.command.js';

const Recordable = z.union([HacpRecord, ActionOutcome, Review]);

@Controller()
export class IngestController {
  private readonly streams = new ConcurrencyLimit(16, 'NDJSON requests');

  constructor(private readonly commands: CommandBus) {}

  @DirectRoute({
    method: 'POST',
    path: 'v1/records',
    servedBy: 'ingest',
    role: 'writer',
    summary: 'Record one HACP object, outcome or review, or one on each line',
    body: { 'application/json': Recordable, 'application/hacp+json': Recordable, [NDJSON]: z.string() },
    answers: [
      [201, Acknowledgement],
      [200, { 'application/json': Acknowledgement, [NDJSON]: LineResult }],
    ],
  })
  async record(request: Request, reply: FastifyReply): Promise<void> {
    if (mediaTypeOf(request) === NDJSON) {
      return this.streams.hold(() =>
        answerLines(request, reply, LIMITS.recordBytes, (lines) =>
          this.commands.execute(new RecordMany(lines, request.caller.tokenId)),
        ),
      );
    }
    const { created, answer } = await this.commands.execute(
      new RecordOne(await readBody(request), request.caller.tokenId),
    );
    sendJson(reply, created ? 201 : 200, answer);
  }
}
