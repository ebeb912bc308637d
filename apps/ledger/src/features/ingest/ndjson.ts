import { finished } from 'node:stream/promises';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { LineResult } from '#api';
import { splitLines, type Line } from '#evidence';
import { NDJSON, sendStream } from '#service';

/** Enough for all of a full request's results, so that a client may send everything before it reads anything. */
const RESULT_BUFFER_BYTES = 48 * 1024 * 1024;

/** Feeds a request's lines to a command, and sends the results back: as they come if the request is chunked, and otherwise once it is all there. */
export function answerLines(
  { raw }: FastifyRequest,
  reply: FastifyReply,
  maxLineBytes: number,
  record: (lines: AsyncIterable<Line[]>) => Promise<AsyncIterable<LineResult[]>>,
): Promise<void> {
  async function* results(): AsyncGenerator<string> {
    // nginx stops passing a request's body on once an answer has begun. It always states the body's length.
    const isBuffered = raw.headers['content-length'] !== undefined;
    let held = '';
    for await (const some of await record(
      splitLines(raw.iterator({ destroyOnReturn: false }), maxLineBytes),
    )) {
      held += some.map((result) => `${JSON.stringify(result)}\n`).join('');
      if (isBuffered && !raw.complete && held.length < RESULT_BUFFER_BYTES) continue;
      yield held;
      held = '';
    }
    // Lines past the limit are thrown away, so that a client that is still sending gets to read its results.
    raw.resume();
    if (held === '') return;
    await finished(raw).catch(() => undefined);
    yield held;
  }
  return sendStream(reply, NDJSON, results(), RESULT_BUFFER_BYTES);
}
