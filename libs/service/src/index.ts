// What the project's NestJS services share.

export type { Front } from './adapter.js';
export { Addresses } from './addresses.js';
export { apiDescription } from './api-description.js';
export { bodyOf, mediaTypeOf, NDJSON, readBody, readBytes, readJson } from './body.js';
export { CallerCounts } from './caller-counts.js';
export { CallerLimit } from './caller-limit.js';
export { Collectors, METRICS_TYPE, shared, type Sample } from './collectors.js';
export { ConcurrencyLimit } from './concurrency-limit.js';
export { HttpServer } from './http-server.js';
export { createLogger, LOGGER } from './logger.js';
export { guardMcpOrigin, refuseMcpBatch } from './mcp-checks.js';
export { fillPage, limitOf, PAGE_BYTES, toPage } from './page.js';
export { HttpRefusal, isTransient, Problems } from './problem.js';
export { ProblemsModule } from './problems.module.js';
export {
  Closed,
  DirectRoute,
  hasRole,
  PathId,
  pathIdOf,
  queryOf,
  requireRole,
  Route,
  type Caller,
  type Request,
  type RouteSpec,
} from './route.js';
export { Authorizer, Routes, RoutesModule } from './routes.module.js';
export { sendJson } from './send.js';
export { file, logLevel, parseSettings, postgresUrl, publicUrl, variableNamed, whole } from './settings.js';
export { sendEvents, sendStream, SSE, untilClosed } from './stream.js';
export { builtFile } from './package-files.js';
export { serveMetrics } from './metrics-port.js';
