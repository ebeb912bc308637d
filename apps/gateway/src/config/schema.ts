import { z } from 'zod';
import { Attestation } from '#hacp';
import { AuthenticateConfig } from '../access/config.js';
import { RouteConfig } from '../http/config.js';
import { routeFaults } from '../http/route-faults.js';
import { McpConfig } from '../mcp/config.js';
import { baseUrl, callersSecret, count, identity, orEmpty, text } from './fields.js';

export const Principal = identity.regex(/^[^*]*\*?$/, 'a * may stand only at the end');

const Trust = z.strictObject({
  principals: orEmpty(z.array(Principal), []),
  minAssurance: Attestation.shape.assuranceLevel.optional(),
});

const Limits = z.strictObject({
  /** The largest answer that is taken from an upstream. */
  answerBytes: count(1, 16 * 1024 * 1024).default(1024 * 1024),
  /** How long an upstream may take over its whole answer. */
  timeoutMs: count(1, 3_600_000).default(25_000),
  /** Calls under way in this replica. */
  concurrency: count(1, 100_000).default(512),
  /** How long after a replica's last sign of life its actions count as interrupted. */
  leaseMs: count(100, 3_600_000).optional(),
});

/** Mandates name an audience letter for letter, so it is never rewritten. */
export const Audience = z
  .string()
  .refine(
    (url) => baseUrl.safeParse(url).data === url,
    'expected an http(s) URL as a browser would write it, with no login, query or slash at its end',
  );

export const ConfigSchema = z
  .strictObject({
    audience: Audience,
    keyFile: text,
    store: text
      .regex(
        /^(postgres(ql)?:\/\/|(?![a-z][\w+.-]+:\/\/|:memory:$))/i,
        "expected a file's path or a postgres:// URL",
      )
      .default('gateway.db'),
    mode: z.enum(['enforce', 'observe']).default('enforce'),
    revocation: z.enum(['mirror', 'status']).default('mirror'),
    reportOutcomes: z.literal('always').optional(),
    trust: Trust,
    authenticate: AuthenticateConfig.optional(),
    metricsToken: callersSecret.optional(),
    limits: orEmpty(Limits, {}),
    upstream: baseUrl.optional(),
    routes: orEmpty(z.array(RouteConfig), []),
    mcp: McpConfig.optional(),
  })
  .superRefine(
    (config, context) => {
      for (const [path, message] of routeFaults(config)) context.addIssue({ code: 'custom', path, message });
    },
    { when: ({ issues }) => issues.length === 0 },
  );
