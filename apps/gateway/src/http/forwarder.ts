import http, { type ClientRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { pipeline, type Duplex } from 'node:stream';
import { urlToHttpOptions } from 'node:url';
import { Unavailable } from '#api';
import { headOf, without } from './raw-headers.js';
import { IDLE_MS } from './upstreams.js';

/**
 * These describe one connection, and not the message (RFC 9110, section 7.6.1). `Trailer` only announces what is to come, and
 * Node.js throws if it stands in a message that is not sent in chunks.
 */
const HOP_BY_HOP = ['connection', 'keep-alive', 'proxy-connection', 'te', 'trailer', 'upgrade', 'expect'];

/** A reverse proxy that keeps a message's bytes, and its headers' order and case. It sets no limit on size or time. */
export class Forwarder {
  private readonly plain = new http.Agent({ keepAlive: true, timeout: IDLE_MS });
  private readonly secure = new https.Agent({ keepAlive: true, timeout: IDLE_MS });
  private readonly tunnels = new Set<Duplex>();

  constructor(private readonly onError: (error: Unavailable) => void) {}

  forward(base: string, request: IncomingMessage, response: ServerResponse): void {
    const { method = '', headers, rawHeaders } = request;
    // Node.js would send a POST that has no body in chunks, which not every server reads.
    const isBare =
      ['POST', 'PUT', 'PATCH'].includes(method) &&
      !headers['content-length'] &&
      !headers['transfer-encoding'];
    const outgoing = this.open(base, request, [
      ...without(rawHeaders, HOP_BY_HOP),
      ...(isBare ? ['Content-Length', '0'] : []),
    ]);
    outgoing.on('response', (answer) => {
      const headers = without(answer.rawHeaders, [...HOP_BY_HOP, 'transfer-encoding']);
      try {
        response.writeHead(answer.statusCode ?? 0, answer.statusMessage, headers).flushHeaders();
      } catch (error) {
        // Node.js reads some status lines that it refuses to write.
        return void outgoing.destroy(error as Error);
      }
      answer.on('end', () => response.addTrailers(answer.trailers));
      pipeline(answer, response, () => undefined);
    });
    outgoing.on('error', ({ code }: NodeJS.ErrnoException) => {
      request.resume();
      if (response.headersSent || response.destroyed) return;
      const error = new Unavailable('UPSTREAM_UNREACHABLE', `the upstream gave no answer (${code})`);
      this.onError(error);
      response.writeHead(502, 'Bad Gateway', { 'content-type': 'text/plain' }).end(`${error.message}\n`);
    });
    response.on('close', () => outgoing.destroy());
    request.pipe(outgoing);
  }

  tunnel(base: string, request: IncomingMessage, socket: Duplex, head: Buffer): void {
    const outgoing = this.open(base, request, without(request.rawHeaders, ['trailer']));
    const statusLine = ({ statusCode, statusMessage }: IncomingMessage) =>
      `HTTP/1.1 ${statusCode} ${statusMessage}`;
    this.tunnels.add(socket);
    socket.on('error', () => undefined);
    socket.on('close', () => {
      this.tunnels.delete(socket);
      outgoing.destroy();
    });
    outgoing.on('upgrade', (answer, upstream, firstBytes) => {
      socket.write(Buffer.concat([headOf(statusLine(answer), answer.rawHeaders), firstBytes]));
      upstream.write(head);
      pipeline(socket, upstream, socket, () => upstream.destroy());
    });
    outgoing.on('response', (answer) => {
      const headers = without(answer.rawHeaders, [...HOP_BY_HOP, 'transfer-encoding']);
      socket.write(headOf(statusLine(answer), [...headers, 'Connection', 'close']));
      pipeline(answer, socket, () => socket.destroy());
    });
    outgoing.on('error', () => socket.destroy()).end();
  }

  /** A server does not close these itself, and would wait for them. */
  endTunnels(): void {
    for (const socket of this.tunnels) socket.destroy();
  }

  close(): void {
    this.plain.destroy();
    this.secure.destroy();
  }

  private open(
    base: string,
    { method, url = '', headers: { host } }: IncomingMessage,
    given: string[],
  ): ClientRequest {
    const upstream = new URL(base);
    const isSecure = upstream.protocol === 'https:';
    // A TLS server chooses its site by name, and refuses a Host that is not that name.
    const headers =
      isSecure || host === undefined ? ['Host', upstream.host, ...without(given, ['host'])] : given;
    const { hostname, port } = urlToHttpOptions(upstream);
    const path = upstream.pathname.replace(/^\/$/, '') + url;
    const agent = isSecure ? this.secure : this.plain;
    return (isSecure ? https : http).request({ hostname, port, method, path, headers, agent });
  }
}
