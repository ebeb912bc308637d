import { z } from 'zod';
import { Problem } from '#api';
import { PROBLEM_TYPE } from './problem.js';
import { PathIdQuery, roleInWords, type Content, type RouteSpec } from './route.js';

export const templateOf = ({ path }: RouteSpec): string =>
  `/${path.replace(/:(\w+)/g, '{$1}').replace('*', '{path}')}`;

export function accessInWords({ role, orRole }: RouteSpec): string {
  if (role === 'public') return 'Needs no token.';
  if (role === 'any') return 'Needs any token.';
  return role === 'person' ? "Needs a signature by the person's key." : `Needs ${roleInWords(role, orRole)}.`;
}

/** The OpenAPI 3.1 document, made from the same schemas that check requests. */
export function openApiDocument(routes: readonly RouteSpec[], title: string, version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes)
    (paths[templateOf(route)] ??= {})[route.method.toLowerCase()] = operationOf(route);
  return {
    openapi: '3.1.0',
    info: { title, version, license: { name: 'Apache-2.0', identifier: 'Apache-2.0' } },
    paths,
    components: {
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer' },
        person: routes.some(({ role }) => role === 'person')
          ? { type: 'http', scheme: 'HACP-Person' }
          : undefined,
      },
      responses: {
        Problem: { description: 'A refusal or a failure', content: contentOf({ [PROBLEM_TYPE]: Problem }) },
      },
    },
  };
}

function operationOf(route: RouteSpec): object {
  const { summary, role, query, body, answers } = route;
  const inPath = [...templateOf(route).matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string', minLength: 1 },
  }));
  const members = { ...query?.shape, ...(/^v1\/.*:/.test(route.path) && PathIdQuery.shape) };
  const { properties = {}, required = [] } = jsonSchemaOf(z.object(members));
  const inQuery = Object.entries(properties).map(([name, schema]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    schema,
  }));
  const successes = answers.map(
    ([status, content]) =>
      [status, { description: 'Success', content: content && contentOf(content) }] as const,
  );
  return {
    summary,
    description: accessInWords(route),
    'x-served-by': route.servedBy,
    security: role === 'public' ? [] : [{ [role === 'person' ? 'person' : 'token']: [] }],
    parameters: [...inPath, ...inQuery],
    requestBody: body && { required: true, content: contentOf(body) },
    responses: { ...Object.fromEntries(successes), default: { $ref: '#/components/responses/Problem' } },
  };
}

export function contentOf(content: Content): Record<string, { schema: object }> {
  const byType = content instanceof z.ZodType ? { 'application/json': content } : content;
  return Object.fromEntries(
    Object.entries(byType).map(([type, schema]) => [type, { schema: jsonSchemaOf(schema) }]),
  );
}

function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input' });
  return rest;
}
