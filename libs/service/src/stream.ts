import type { ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import { Refusal } from '#hacp';

/** A reader that takes nothing for this long is dropped. */
const STALL_MS = 60_000;

/**
 * Sends chunks at the reader's pace, holding at most about `bufferBytes` for it. An error before the first chunk
 * can still become a problem response; after it, the connection is cut so that the body cannot pass for whole.
 */
export async function sendStream(
  reply: FastifyReply,
  type: string,
  chunks: AsyncIterable<string>,
  bufferBytes = 64 * 1024,
): Promise<void> {
  const response = reply.raw;
  const begin = () => {
    if (response.headersSent) return;
    reply.hijack();
    response.writeHead(200, { 'content-type': type, 'cache-control': 'no-store', 'x-accel-buffering': 'no' });
  };
  for await (const chunk of chunks) {
    begin();
    if (!response.write(chunk) && response.writableLength > bufferBytes) await until(response, 'drain');
    if (response.destroyed) return;
  }
  begin();
  response.end();
  if (!response.writableFinished) await until(response, 'finish');
}

export const SSE = 'text/event-stream';

/** A stream of events ends after this long and its client resumes it, so a deleted token does not listen for ever. */
const EVENTS_LIFE_MS = 10 * 60_000;

/** Sends Server-Sent Events. `events` must end once its signal is aborted. */
export async function sendEvents(
  reply: FastifyReply,
  events: (signal: AbortSignal) => AsyncIterable<string>,
): Promise<void> {
  const ending = new AbortController();
  const timer = setTimeout(() => ending.abort(), EVENTS_LIFE_MS);
  reply.raw.on('close', () => ending.abort());
  await sendStream(reply, SSE, events(ending.signal)).finally(() => clearTimeout(timer));
}

function until(response: ServerResponse, event: 'drain' | 'finish'): Promise<void> {
  if (response.destroyed) return Promise.resolve();
  return new Promise((resolve) => {
    const timer = setTimeout(() => response.destroy(), STALL_MS);
    const done = () => {
      clearTimeout(timer);
      response.off(event, done).off('close', done);
      resolve();
    };
    response.on(event, done).on('close', done);
  });
}

/** Aborted once nobody waits for the answer any more, so that long work for it can stop. */
export function untilClosed({ raw }: FastifyReply): AbortSignal {
  const controller = new AbortController();
  const abort = () =>
    controller.abort(new Refusal('REQUEST_INCOMPLETE', 'the caller hung up before the answer'));
  if (raw.destroyed) abort();
  else raw.once('close', abort);
  return controller.signal;
}
