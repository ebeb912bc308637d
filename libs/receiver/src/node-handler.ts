import type { IncomingMessage, ServerResponse } from 'node:http';
import type { FetchHandler } from './fetch-handler.js';

/** Node's own request, perhaps with what Express or a body parser has added. */
type NodeRequest = IncomingMessage & { originalUrl?: string; body?: unknown };

const originals = new WeakMap<Request, unknown>();

/**
 * The framework's own request, for `authenticate` to read what earlier middleware or guards have put on it.
 *
 * @example
 * const authenticate = (request) => originalRequestOf(request).user?.agentId;
 */
export const originalRequestOf = (request: Request): unknown => originals.get(request);

/**
 * A Fetch handler as an Express handler, which also serves `node:http`.
 *
 * @example
 * app.post('/flights/:id', expressHandler(receiver.protect(book)));
 */
export const expressHandler =
  (handler: FetchHandler) =>
  (request: NodeRequest, response: ServerResponse, next?: (error: unknown) => void): void => {
    serve(handler, request, response, request).catch(next ?? (() => response.destroy()));
  };

/**
 * Runs a Fetch handler inside a Nest controller method, on Express or on Fastify. On Fastify, register a content type
 * parser for `application/hacp+json` with `parseAs: 'buffer'`.
 *
 * @example
 * \@Post('flights/:id') book(\@Req() request, \@Res() reply) { return nestHandler(this.handler, request, reply); }
 */
export async function nestHandler(
  handler: FetchHandler,
  request: NodeRequest | { raw: IncomingMessage; body?: unknown },
  reply: ServerResponse | { raw: ServerResponse },
): Promise<void> {
  await serve(handler, 'raw' in request ? request.raw : request, 'raw' in reply ? reply.raw : reply, request);
}

async function serve(
  handler: FetchHandler,
  raw: NodeRequest,
  response: ServerResponse,
  original: { body?: unknown },
): Promise<void> {
  const headers = Object.entries(raw.headers).flatMap(([name, value = []]) =>
    name.startsWith(':') ? [] : [value].flat().map((each): [string, string] => [name, each]),
  );
  const init = {
    method: raw.method,
    headers,
    body: raw.method === 'GET' || raw.method === 'HEAD' ? undefined : bodyOf(raw, original.body),
    duplex: 'half',
  };
  // Only the path is taken from the request: the Host header is the caller's to choose.
  const request = new Request(
    `http://receiver.invalid${(raw.originalUrl ?? raw.url ?? '/').replace(/^(?!\/)/, '/')}`,
    init as RequestInit,
  );
  originals.set(request, original);
  const answer = await handler(request);
  const body = Buffer.from(await answer.arrayBuffer());
  response.writeHead(answer.status, [...answer.headers].flat()).end(body);
  raw.resume();
}

function bodyOf(raw: IncomingMessage, parsed: unknown): unknown {
  if (!raw.readableEnded) return raw.iterator({ destroyOnReturn: false });
  return typeof parsed === 'string' || parsed instanceof Uint8Array ? parsed : JSON.stringify(parsed);
}
