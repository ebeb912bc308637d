import type { FastifyReply } from 'fastify';

/** On every answer, unless a route says otherwise. */
export const DEFAULT_HEADERS = { 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };

const JSON_HEADERS = Object.entries({
  ...DEFAULT_HEADERS,
  'content-type': 'application/json; charset=utf-8',
}).flat();

/** For direct routes: writes JSON straight to the response, past Fastify's serialisers and hooks. */
export function sendJson(reply: FastifyReply, status: number, body: unknown): void {
  const text = JSON.stringify(body);
  reply.hijack();
  reply.raw.writeHead(status, [...JSON_HEADERS, 'content-length', String(Buffer.byteLength(text))]).end(text);
}
