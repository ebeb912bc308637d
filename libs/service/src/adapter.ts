import { STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import Fastify, { type FastifyReply, type FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { HACP_VERSION } from '#hacp';
import { noteConnection } from '#scheduling';
import { HttpRefusal, PROBLEM_TYPE, problemJson, type Problems } from './problem.js';
import { DEFAULT_HEADERS } from './send.js';

const MAX_HEADER_BYTES = 16 * 1024;

/** PEM text. */
export interface TlsFiles {
  cert?: string;
  key?: string;
}

/** Sees each request before any route or check does. If it says true, it has taken the request and will answer it. */
export type Front = (request: IncomingMessage, response: ServerResponse) => boolean;

/** Fastify, set up so that bodies reach the routes unread and every error is a problem document. */
export function createAdapter(
  tls: TlsFiles | undefined,
  logger: Logger,
  problems: Problems,
  front: Front,
): FastifyAdapter {
  const isTaken = (request: FastifyRequest, reply: FastifyReply): boolean =>
    front(request.raw, reply.raw) && Boolean(reply.hijack());
  const options = {
    routerOptions: { maxParamLength: MAX_HEADER_BYTES },
    requestTimeout: 15 * 60_000,
    return503OnClosing: false,
    frameworkErrors: (error: Error, request: FastifyRequest, reply: FastifyReply) => {
      if (!isTaken(request, reply)) problems.send(error, reply);
    },
    clientErrorHandler: refuseMalformedHttp,
  };
  // Made here, because Nest would use the older Fastify that it pins wherever this package's `overrides` do not apply.
  const fastify = Fastify({ ...options, https: tls ?? null });
  const adapter = new FastifyAdapter(fastify);
  fastify.server.on('connection', noteConnection);
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('*', (_request, _payload, done) => done(null));
  fastify.decorateRequest('caller');

  fastify.addHook('onRequest', (request, reply, done) => {
    if (isTaken(request, reply)) return done();
    reply.headers(DEFAULT_HEADERS);
    if ((request.headers['hacp-version'] ?? HACP_VERSION) === HACP_VERSION) return done();
    problems.send(
      new HttpRefusal('VERSION_NOT_SUPPORTED', `HACP-Version must be ${HACP_VERSION}`, { status: 400 }),
      reply,
    );
  });
  if (logger.isLevelEnabled('debug')) {
    fastify.addHook('onResponse', ({ method, routeOptions }, { statusCode, elapsedTime }, done) => {
      logger.debug(
        { method, route: routeOptions.url, status: statusCode, ms: Math.round(elapsedTime) },
        'answered',
      );
      done();
    });
  }
  return adapter;
}

function refuseMalformedHttp(error: NodeJS.ErrnoException, socket: Socket): void {
  if (!socket.writable || !error.code?.startsWith('HPE_')) return void socket.destroy();
  const problem =
    error.code === 'HPE_HEADER_OVERFLOW'
      ? {
          status: 431,
          code: 'HEADERS_TOO_LARGE',
          detail: `the URL and headers are over ${MAX_HEADER_BYTES} bytes`,
        }
      : { status: 400, code: 'BAD_REQUEST', detail: 'the request is not valid HTTP' };
  const body = problemJson(problem);
  const head = [
    `HTTP/1.1 ${problem.status} ${STATUS_CODES[problem.status]}`,
    'Connection: close',
    `Content-Type: ${PROBLEM_TYPE}`,
  ];
  socket.end(`${head.join('\r\n')}\r\nContent-Length: ${body.length}\r\n\r\n${body}`, () => socket.destroy());
}
