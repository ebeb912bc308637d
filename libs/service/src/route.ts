import {
  applyDecorators,
  createParamDecorator,
  HttpCode,
  RequestMapping,
  RequestMethod,
  SetMetadata,
  type ExecutionContext,
} from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { ID_PLACEHOLDER, type Role } from '#api';
import { parseAs, Refusal } from '#hacp';
import { untilClosed } from './stream.js';

export const ROUTE = Symbol('Route');

/** Bodies by media type. A bare schema is JSON. */
export type Content = z.ZodType | Record<string, z.ZodType>;

export interface RouteSpec {
  /** Set by `DirectRoute`. */
  direct?: true;
  method: 'GET' | 'POST' | 'DELETE';
  path: string;
  /** Always stated, so that no route is public by oversight. `any` takes every valid token, and `person` a signed call. */
  role: Role | 'public' | 'any' | 'person';
  /** A second role that is enough. */
  orRole?: Role;
  /** For a service whose replicas can share out its work: the part of it that this route belongs to. */
  servedBy?: string;
  summary: string;
  query?: z.ZodObject;
  body?: Content;
  /** By status. The first is what the route answers unless it says otherwise. */
  answers: [status: number, content?: Content][];
}

/** Who is asking. */
export interface Caller {
  tokenId: string;
  roles: readonly Role[];
  /** Present if the token may read only these parties' records. */
  parties?: readonly string[];
}

export const hasRole = ({ roles }: Caller, role: Role): boolean =>
  roles.includes(role) || roles.includes('admin');

export function requireRole(caller: Caller, role: Role | 'person', orRole?: Role): void {
  if (orRole && hasRole(caller, orRole)) return;
  if (role === 'person' || !hasRole(caller, role))
    throw new Refusal('FORBIDDEN', `this needs ${roleInWords(role, orRole)}`);
}

export const roleInWords = (role: string, orRole?: Role): string =>
  `the role ${role}${orRole ? ` or ${orRole}` : ''}`;

export interface Request extends FastifyRequest {
  caller: Caller;
}

/** Declares a route once: for the router, the access check and the OpenAPI document. */
export const Route = (spec: RouteSpec): MethodDecorator =>
  applyDecorators(
    RequestMapping({ path: spec.path, method: RequestMethod[spec.method] }),
    HttpCode(spec.answers[0]?.[0] ?? 200),
    SetMetadata(ROUTE, spec),
  );

/** Declares a route that bypasses Nest's request pipeline, which costs more than a hot route's own work. See `Routes`. */
export const DirectRoute = (spec: RouteSpec): MethodDecorator =>
  SetMetadata(ROUTE, { ...spec, direct: true });

export function queryOf<T>(request: FastifyRequest, schema: z.ZodType<T>): T {
  const query = { ...(request.query as Record<string, unknown>) };
  if (Object.values(request.params as object).includes(ID_PLACEHOLDER)) delete query.pathId;
  return parseAs(schema, query, 'BAD_QUERY');
}

export const PathIdQuery = z.object({
  pathId: z
    .string()
    .min(1)
    .optional()
    .describe(
      `The id, if the path has ${ID_PLACEHOLDER} in its place. Proxies rewrite a path that holds a slash`,
    ),
});

/** The id in a route's path, or the one in the query that the path's placeholder stands for. */
export function pathIdOf({ params, query }: FastifyRequest): string {
  const [id = ''] = Object.values(params as Record<string, string>);
  return id === ID_PLACEHOLDER ? (parseAs(PathIdQuery, query, 'BAD_QUERY').pathId ?? id) : id;
}

/** The route's `untilClosed` signal. */
export const Closed = createParamDecorator((_: unknown, context: ExecutionContext) =>
  untilClosed(context.getArgByIndex(1)),
);

export const PathId = createParamDecorator((_: unknown, context: ExecutionContext) =>
  pathIdOf(context.getArgByIndex(0)),
);
