import { Controller, Req, Res } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Acknowledgement, LineResult } from '#client';
import { splitLines } from '#evidence';
import { HacpRecord } from '#hacp';
import { LIMITS } from '#rules';
import { mediaTypeOf, NDJSON, readBody } from '../http/body.js';
import { Route, type Request } from '../http/route.js';
import { Slots } from '../http/slots.js';
import { sendStream } from '../http/stream.js';
import { RecordMany } from './record-many.command.js';
import { RecordOne } from './record-one.command.js';

/** Enough for all of a full request's results, so that a client may send everything before it reads anything. */
const RESULT_BUFFER_BYTES = 48 * 1024 * 1024;

@Controller()
export class IngestController {
  private readonly streams = new Slots(16, 'NDJSON requests');

  constructor(private readonly commands: CommandBus) {}

  @Route({
    method: 'POST',
    path: 'v1/records',
    role: 'writer',
    summary: 'Record one HACP object, or one on each line',
    body: { 'application/json': HacpRecord, 'application/hacp+json': HacpRecord, [NDJSON]: z.string() },
    answers: [
      [201, Acknowledgement],
      [200, { 'application/json': Acknowledgement, [NDJSON]: LineResult }],
    ],
  })
  async record(@Req() request: Request, @Res() reply: FastifyReply): Promise<void> {
    if (mediaTypeOf(request) === NDJSON) {
      return this.streams.hold(() => sendStream(reply, NDJSON, this.results(request), RESULT_BUFFER_BYTES));
    }
    const { created, answer } = await this.commands.execute(
      new RecordOne(await readBody(request), request.caller.tokenId),
    );
    void reply.status(created ? 201 : 200).send(answer);
  }

  private async *results({ raw, caller }: Request): AsyncGenerator<string> {
    const lines = splitLines(raw.iterator({ destroyOnReturn: false }), LIMITS.recordBytes);
    for await (const results of await this.commands.execute(new RecordMany(lines, caller.tokenId))) {
      yield results.map((result) => `${JSON.stringify(result)}\n`).join('');
    }
    // Lines past the limit are thrown away, so that a client that is still sending gets to read its results.
    raw.resume();
  }
}
