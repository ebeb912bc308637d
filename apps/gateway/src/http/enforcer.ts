import type { IncomingMessage, ServerResponse } from 'node:http';
import { Refusal, type MoneyValue } from '#hacp';
import { httpBinding, type Allowed, type BindingFailure, type Performed } from '#receiver';
import type { Core } from '../core/core.js';
import { finalAmountOf, outcomeOf, type Answered } from './outcome.js';
import { BODY_MS, callOf, checkHead, pathOf, readEnvelopeBytes } from './read-call.js';
import { nameOf, RouteTable, type Match } from './route-table.js';
import { upstreamRequest } from './upstream-request.js';
import { Upstreams } from './upstreams.js';

const OWN_STATUSES: Partial<Record<string, number>> = { ROUTE_NOT_LISTED: 404, PATH_NOT_ALLOWED: 400 };

/** Serves the routes in enforce mode: the upstream hears only of what the receiver kit allows. */
export class Enforcer {
  private readonly routes: RouteTable;
  private readonly upstreams: Upstreams;
  private readonly underWay = new Set<Promise<void>>();

  constructor(private readonly core: Core) {
    this.routes = new RouteTable(core.config.routes);
    this.upstreams = new Upstreams(core.config.limits);
  }

  serve(request: IncomingMessage, response: ServerResponse): void {
    const served = this.answer(request, response)
      .catch((error: unknown) => this.refuse(error, request, response))
      .finally(() => this.underWay.delete(served));
    this.underWay.add(served);
  }

  /** An action goes on after its caller has left, so that its outcome is stored. */
  async close(): Promise<void> {
    await Promise.all(this.underWay);
    await this.upstreams.close();
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { core } = this;
    const path = pathOf(request);
    const match = this.routes.match(request.method ?? '', path);
    const agent = await checkHead(core, request);
    const answer = await core.calls.hold(agent, async () => {
      const call = callOf(core.config.audience + path, match, agent, await readEnvelopeBytes(request));
      return core.receiver.run(call, (allowed) => this.perform(match, allowed));
    });
    core.tally.answered(nameOf(match.route), answer);
    const { receipt, outcome, result, repeated } = answer;
    const status = outcome && outcome !== 'SUCCEEDED' ? 502 : httpBinding.statuses[receipt.verdict];
    send(response, status, { receipt, outcome, ...result, repeated });
  }

  private async perform(match: Match, allowed: Allowed): Promise<Performed<Answered>> {
    const { route } = match;
    const { actionDigest } = allowed.receipt;
    const request = upstreamRequest(match, allowed);
    request.headers['hacp-action-digest'] = actionDigest;
    request.headers['idempotency-key'] ??= actionDigest;
    const base = (route.upstream.url ?? this.core.config.upstream) as string;
    const performed = outcomeOf(route, await this.upstreams.send(base, request));
    if (performed.outcome !== 'SUCCEEDED' || !route.outcome.amount) return performed;

    const amount = finalAmountOf(
      route,
      performed.result ?? {},
      allowed.envelope.action.parameters.amount as MoneyValue,
    );
    if (typeof amount !== 'string') return { ...performed, amount };
    this.core.logger.warn({ route: nameOf(route), actionDigest, why: amount }, 'final amount not used');
    return performed;
  }

  private refuse(error: unknown, request: IncomingMessage, response: ServerResponse): void {
    const { status, body, headers } = failureOf(error);
    const { problems } = this.core;
    if (status >= 500) problems.report(error);
    problems.of(new Refusal(body.error.code, body.error.message));
    send(response, status, body, headers);
    // The rest of the body is read and dropped, so that the caller can read this answer, but not for ever.
    if (!request.complete) setTimeout(() => request.complete || request.socket.destroy(), BODY_MS).unref();
  }
}

function failureOf(error: unknown): BindingFailure {
  const status = error instanceof Refusal && OWN_STATUSES[error.code];
  return status
    ? { status, body: { error: { code: error.code, message: error.message } }, headers: {} }
    : httpBinding.failureOf(error);
}

function send(
  response: ServerResponse,
  status: number,
  body: object,
  headers?: Record<string, string>,
): void {
  const text = JSON.stringify(body);
  response
    .writeHead(status, { ...httpBinding.headers, ...headers, 'content-length': Buffer.byteLength(text) })
    .end(text);
}
