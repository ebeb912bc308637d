import { isIP } from 'node:net';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal } from '#hacp';
import { HttpRefusal, type Problems } from './problem.js';

// The HTTP checks that come before the MCP SDK is loaded.

const LOOPBACK = /^(?:localhost|127\.[\d.]+|::1)$/;

/** Where a service listens, and where it is reached. */
export interface Site {
  host: string;
  addresses: { publicUrl: string; isOwn(origin: string): boolean };
}

/** Keeps other sites' pages from `/mcp`. It is a hook, since MCP demands a 403 for them whatever their token. */
export function guardMcpOrigin(server: FastifyInstance, problems: Problems, site: Site): void {
  server.addHook('onRequest', (request, reply, done) => {
    const why = request.routeOptions.url === '/mcp' ? objectionTo(request, site) : undefined;
    if (why) problems.send(new Refusal('FORBIDDEN', why), reply);
    else done();
  });
}

function objectionTo({ headers: { origin, host = '' } }: FastifyRequest, site: Site): string | undefined {
  if (origin !== undefined && !site.addresses.isOwn(origin))
    return 'Origin: a page of another site may not call /mcp';
  // A service on a network has names that it cannot know. A browser's POST always has an Origin, which guards it too.
  if (!LOOPBACK.test(site.host)) return undefined;
  // DNS rebinding points the attacker's own name at this machine, so it cannot use an address or one of our names.
  const name = host.toLowerCase().replace(/:\d+$/, '');
  const isOwn = ['localhost', new URL(site.addresses.publicUrl).hostname].includes(name);
  return isOwn || isIP(name.replace(/^\[(.*)\]$/, '$1'))
    ? undefined
    : 'Host: expected localhost, or the host of --public-url';
}

export function refuseMcpBatch(message: unknown): void {
  if (Array.isArray(message))
    throw new HttpRefusal('BAD_REQUEST', 'send one message in each request, and no batch', { status: 400 });
}
