import type { IncomingMessage } from 'node:http';
import type { FastifyRequest } from 'fastify';
import type { z } from 'zod';
import { tooLarge } from '#api';
import { parseAs, parseJson, Refusal } from '#hacp';
import { LIMITS } from '#rules';

export const NDJSON = 'application/x-ndjson';
const JSON_TYPES = ['application/json', 'application/hacp+json'];

export function mediaTypeOf({ headers }: FastifyRequest): string {
  if ((headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new Refusal('MEDIA_TYPE_NOT_SUPPORTED', 'send the body uncompressed, with no Content-Encoding');
  }
  return (headers['content-type'] ?? '').split(';', 1)[0]?.trim().toLowerCase() ?? '';
}

/** Reads a JSON body's bytes. Nothing reads a body before its token has been checked. */
export function readBody(request: FastifyRequest, maxBytes: number = LIMITS.recordBytes): Promise<Buffer> {
  if (!JSON_TYPES.includes(mediaTypeOf(request))) {
    throw new Refusal('MEDIA_TYPE_NOT_SUPPORTED', `Content-Type must be ${JSON_TYPES.join(' or ')}`);
  }
  return readBytes(request.raw, maxBytes);
}

/** Reads a body of any type. */
export function readBytes(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge(maxBytes);
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = [];
    let length = 0;
    const cutOff = () => reject(new Refusal('REQUEST_INCOMPLETE', 'the request ended before its body did'));
    if (request.destroyed) return cutOff();
    request
      .on('data', (chunk: Buffer) => {
        length += chunk.length;
        // A body sent one byte at a time would otherwise hold far more memory than its size.
        if (chunks.length > 1024) chunks = [Buffer.concat(chunks)];
        if (length <= maxBytes) chunks.push(chunk);
        else if (length - chunk.length <= maxBytes) reject(tooLarge(maxBytes));
      })
      .on('end', () => resolve(Buffer.concat(chunks.splice(0))))
      .on('error', cutOff);
  });
}

export const readJson = async (request: FastifyRequest): Promise<unknown> =>
  parseJson(await readBody(request));

export const bodyOf = async <T>(request: FastifyRequest, schema: z.ZodType<T>): Promise<T> =>
  parseAs(schema, await readJson(request), 'BAD_BODY');
