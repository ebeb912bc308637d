// What the project's NestJS services share.

export { createAdapter, type TlsFiles } from './adapter.js';
export { bodyOf, mediaTypeOf, NDJSON, readBody, readJson } from './body.js';
export { ConcurrencyLimit } from './concurrency-limit.js';
export { docsPage } from './docs-page.js';
export { createLogger, LOGGER } from './logger.js';
export { openApiDocument } from './openapi.js';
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
export { sendEvents, sendStream, SSE } from './stream.js';
