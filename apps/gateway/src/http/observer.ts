import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Core } from '../core/core.js';
import { Forwarder } from './forwarder.js';
import { callOf, checkHead, pathOf, readEnvelopeBytes } from './read-call.js';
import { defaultUpstream } from './route-faults.js';
import { nameOf, RouteTable, type Match } from './route-table.js';

/** Serves the routes in observe mode: every call is forwarded at once, and judged on the side. */
export class Observer {
  private readonly routes: RouteTable;
  private readonly forwarder: Forwarder;
  private readonly underWay = new Set<Promise<void>>();

  constructor(
    private readonly core: Core,
    private readonly fallback = defaultUpstream(core.config) as string,
  ) {
    this.routes = new RouteTable(core.config.routes);
    this.forwarder = new Forwarder((error) => core.problems.of(error));
  }

  serve(request: IncomingMessage, response: ServerResponse): void {
    this.forwarder.forward(this.observe(request), request, response);
  }

  /** For a WebSocket. */
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    this.forwarder.tunnel(this.observe(request), request, socket, head);
  }

  endTunnels(): void {
    this.forwarder.endTunnels();
  }

  async close(): Promise<void> {
    await Promise.all(this.underWay);
    this.forwarder.close();
  }

  /** Starts judging a call, and gives its upstream. */
  private observe(request: IncomingMessage): string {
    const { method = '' } = request;
    const path = pathOf(request);
    try {
      const match = this.routes.match(method, path);
      this.judge(match, request);
      return match.route.upstream.url ?? this.fallback;
    } catch (error) {
      void this.core.tally.observe('unlisted', () => Promise.reject(error as Error), { method, path });
      return this.fallback;
    }
  }

  private judge(match: Match, request: IncomingMessage): void {
    const { core } = this;
    const path = pathOf(request);
    const [route, details] = [nameOf(match.route), { method: request.method, path }];
    const observe = async () => {
      // Reading starts now, beside the forwarding, so that no chunk is missed.
      const body = readEnvelopeBytes(request);
      body.catch(() => undefined);
      const call = async () =>
        callOf(core.config.audience + path, match, await checkHead(core, request), await body);
      await core.tally.observe(route, call, details);
    };
    const judged = core.calls
      .hold(undefined, observe)
      .catch(() =>
        core.tally.observed(route, { verdict: 'UNAVAILABLE', reasonCodes: ['OVERLOADED'] }, details),
      )
      .finally(() => this.underWay.delete(judged));
    this.underWay.add(judged);
  }
}
