import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import type { HttpServer } from '#service';
import type { Core } from '../core/core.js';
import { Enforcer } from './enforcer.js';
import { Observer } from './observer.js';
import { ownPaths } from './paths.js';
import { headOf, without } from './raw-headers.js';
import { pathOf } from './read-call.js';
import { defaultUpstream } from './route-faults.js';

/**
 * Takes every request but the gateway's own before Nest sees it. Its pipeline would cost more than an action's own work,
 * and would change or refuse calls that observe mode must pass on. Call the result when the server starts to close.
 */
export function mountRoutes(core: Core, server: HttpServer): () => void {
  const { config, settings } = core;
  const own = ownPaths(config.mcp !== undefined);
  const observer = config.mode === 'observe' && defaultUpstream(config) ? new Observer(core) : undefined;
  const routes = observer ?? new Enforcer(core);
  core.onClose(() => routes.close());
  server.front = (request, response) => {
    if (own.includes(pathOf(request))) return false;
    routes.serve(request, response);
    return true;
  };

  if (!observer) return () => undefined;
  server.nodeServer.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    if (request.headers.upgrade?.toLowerCase() === 'websocket')
      return observer.upgrade(request, socket, head);
    // Java offers HTTP/2 with every request. An offer may be declined, so the request is read again without it.
    const { method, url, httpVersion, rawHeaders } = request;
    socket.unshift(
      Buffer.concat([headOf(`${method} ${url} HTTP/${httpVersion}`, without(rawHeaders, ['upgrade'])), head]),
    );
    server.nodeServer.emit(settings.tlsCert ? 'secureConnection' : 'connection', socket);
  });
  return () => observer.endTunnels();
}
