import type { FastifyReply, FastifyRequest } from 'fastify';
import type { LineResult } from '#client';
import { splitLines, type Line } from '#evidence';
import { NDJSON } from '../http/body.js';
import { sendStream } from '../http/stream.js';

/** Enough for all of a full request's results, so that a client may send everything before it reads anything. */
const RESULT_BUFFER_BYTES = 48 * 1024 * 1024;

/** Feeds a request's lines to a command, and sends the results back as they come. */
export function answerLines(
  { raw }: FastifyRequest,
  reply: FastifyReply,
  maxLineBytes: number,
  record: (lines: AsyncIterable<Line[]>) => Promise<AsyncIterable<LineResult[]>>,
): Promise<void> {
  async function* results(): AsyncGenerator<string> {
    for await (const some of await record(
      splitLines(raw.iterator({ destroyOnReturn: false }), maxLineBytes),
    )) {
      yield some.map((result) => `${JSON.stringify(result)}\n`).join('');
    }
    // Lines past the limit are thrown away, so that a client that is still sending gets to read its results.
    raw.resume();
  }
  return sendStream(reply, NDJSON, results(), RESULT_BUFFER_BYTES);
}
