import { z } from 'zod';
import { baseUrl, count, headerName, headerValue, orNumber, text } from '../config/fields.js';
import { AmountSource, checkMapping, MAPPING_KEYS, Pointer } from '../mapping/index.js';

const upperCased = (value: unknown) => (typeof value === 'string' ? value.toUpperCase() : value);
const WITH_BODY = ['POST', 'PUT', 'PATCH', 'DELETE'] as const;

/** The gateway sets these itself. */
const FRAMING =
  /^(content-(length|encoding)|transfer-encoding|accept-encoding|connection|keep-alive|upgrade|expect|te|trailer)$/i;

const path = z
  .string()
  .regex(
    /^\/$|^(\/(:[A-Za-z_]\w*|(?!:|\.\.?(\/|$))([\w.~!$&'()+,=:@-]|%[\dA-F]{2})+))+\/?$/,
    'expected a path such as /orders/:id, with no query, wildcard or dot segment',
  );

const Pattern = z.string().transform((pattern, context) => {
  try {
    return new RegExp(`^(?:${new RegExp(pattern, 'u').source})$`, 'u');
  } catch {
    context.addIssue('expected a regular expression');
    return z.NEVER;
  }
});

/** A value from the envelope's parameters. */
const FromParameters = z.strictObject({ from: Pointer });
const valueOr = (fixed: z.ZodType<string>) =>
  z.union([FromParameters, fixed], { error: 'expected text, or { from: POINTER }' });
export type Value = string | z.infer<typeof FromParameters>;

const Upstream = z.strictObject({
  url: baseUrl.optional(),
  method: z.preprocess(upperCased, z.enum(['GET', ...WITH_BODY])).optional(),
  /** Each `:name` is the route's path parameter of that name or, if it has none, the envelope's parameter. */
  path: path.optional(),
  query: z.record(text, valueOr(orNumber(z.string()))).default({}),
  headers: z
    .record(
      headerName.refine((name) => !FRAMING.test(name), 'the gateway sets this header itself'),
      valueOr(headerValue),
    )
    .default({}),
  /** The part of the parameters to send as the body, if not all. */
  body: Pointer.optional(),
});

const Outcome = z.strictObject({
  /** The statuses with which the upstream says that nothing happened. */
  failed: z.array(count(300, 599)).default([]),
  /** Where a successful answer has the final amount. */
  amount: AmountSource.optional(),
});

export const RouteConfig = z
  .strictObject({
    method: z.preprocess(
      upperCased,
      z.enum(WITH_BODY, {
        error:
          'expected POST, PUT, PATCH or DELETE, since an envelope is a body. To reach a GET, set upstream.method',
      }),
    ),
    path,
    /** Patterns that the path's parameters must match. */
    where: z.record(text, Pattern).default({}),
    ...MAPPING_KEYS,
    upstream: z
      .union([Upstream, baseUrl.transform((url) => Upstream.parse({ url }))], {
        error: 'expected a URL, or a map',
      })
      .prefault({}),
    outcome: Outcome.prefault({}),
  })
  .superRefine(checkMapping);
export type RouteConfig = z.infer<typeof RouteConfig>;

export const fitsPattern = ({ where }: RouteConfig, name: string, text: string): boolean =>
  !Object.hasOwn(where, name) || Boolean(where[name]?.test(text));
