import type { FastifyReply } from 'fastify';
import { isObject } from '#hacp';
import { answerPost, type Post } from '#mcp';
import { sendEvents, sendStream, SSE, untilClosed } from '#service';
import type { McpProxy } from './proxy.js';

const HEARTBEAT_MS = 15_000;

/** Answers with plain JSON, or with an event stream if the caller asked for progress. */
export function answer(
  proxy: McpProxy,
  post: Post,
  agent: string | undefined,
  reply: FastifyReply,
): Promise<void> {
  const { params } = isObject(post.message) ? post.message : {};
  const asStream = isObject(params) && isObject(params._meta) && params._meta.progressToken !== undefined;
  return answerPost(
    proxy.serverFor({ agent }, untilClosed(reply)),
    { ...post, asStream },
    async (response) => {
      if (response.body && response.headers.get('content-type') === SSE)
        return sendStream(reply, SSE, response.body.pipeThrough(new TextDecoderStream()));
      const body = response.body ? await response.text() : undefined;
      await reply.status(response.status).headers(Object.fromEntries(response.headers)).send(body);
    },
  );
}

/** Tells a client when a list has changed, until it leaves or `stopping` is aborted. */
export function streamChanges(proxy: McpProxy, reply: FastifyReply, stopping: AbortSignal): Promise<void> {
  return sendEvents(reply, async function* (ended) {
    // A set, so that a slow reader holds one notice of each kind and no more.
    const changed = new Set<string>();
    let wake = (): void => undefined;
    const awaken = () => wake();
    const stopRelay = proxy.onListChanged(({ method }) => (changed.add(method), wake()));
    const heartbeat = setInterval(awaken, HEARTBEAT_MS);
    const signal = AbortSignal.any([ended, stopping]);
    signal.addEventListener('abort', awaken);
    try {
      while (!signal.aborted) {
        const woken = new Promise<void>((resolve) => (wake = resolve));
        const events = [...changed].map(
          (method) => `data: ${JSON.stringify({ jsonrpc: '2.0', method })}\n\n`,
        );
        changed.clear();
        yield events.join('') || ':\n\n';
        await woken;
      }
    } finally {
      stopRelay();
      clearInterval(heartbeat);
      signal.removeEventListener('abort', awaken);
    }
  });
}
