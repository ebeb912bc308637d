import { pointersOf } from '../mapping/index.js';
import type { RouteConfig } from './config.js';
import { ownPaths, parameterNamesIn } from './paths.js';
import { isSent } from './upstream-request.js';

interface Sections {
  mode: string;
  routes: RouteConfig[];
  upstream?: string;
  authenticate?: unknown;
  mcp?: unknown;
}

type Fault = [path: (string | number)[], why: string];

/** In observe mode, where the calls go that match no route. */
export function defaultUpstream({ upstream, routes }: Sections): string | undefined {
  const [only, ...others] = new Set(routes.map((route) => route.upstream.url));
  return upstream ?? (others.length === 0 ? only : undefined);
}

/** What is wrong with routes that are each well formed. */
export function* routeFaults(config: Sections): Generator<Fault> {
  const { mode, routes, authenticate, mcp } = config;
  if (mode === 'enforce' && routes.length > 0 && !authenticate)
    yield [['authenticate'], 'routes need apiKeys or jwt'];
  if (mode === 'observe' && (routes.length > 0 || !mcp) && !defaultUpstream(config))
    yield [['upstream'], 'observe mode needs it, to forward the calls that match no route'];
  const shapes = new Map<string, number>();
  for (const [i, route] of routes.entries()) {
    const shape = `${route.method} ${route.path.replace(/\/:\w+/g, '/:')}`;
    if (shapes.has(shape))
      yield [['routes', i, 'path'], `routes[${shapes.get(shape)}] has the same method and path`];
    shapes.set(shape, i);
    for (const [path, why] of faultsOf(route, config)) yield [['routes', i, ...path], why];
  }
}

function* faultsOf(route: RouteConfig, { upstream, mcp }: Sections): Generator<Fault> {
  const names = parameterNamesIn(route.path);
  if (ownPaths(Boolean(mcp)).includes(route.path)) yield [['path'], 'the gateway answers this path itself'];
  if (new Set(names).size < names.length) yield [['path'], 'two of its parameters have the same name'];
  for (const name of Object.keys(route.where))
    if (![...names, ...parameterNamesIn(route.upstream.path ?? '')].includes(name))
      yield [['where', name], 'the path has no such parameter'];
  if (!route.upstream.url && !upstream)
    yield [['upstream'], 'give a URL here, or one for all routes at the top'];
  if (route.outcome.amount && !route.amount) yield [['outcome', 'amount'], 'it needs amount to be mapped'];
  if (route.upstream.method === 'GET' && route.upstream.body)
    yield [['upstream', 'body'], 'a GET has no body'];

  for (const [path, pointer] of pointersOf(route)) {
    if (!isSent(route, pointer))
      yield [path, 'the upstream is not sent this value, so checking it would protect nothing'];
  }
}
