import { z } from 'zod';
import { Digest } from '#hacp';
import {
  count,
  headerName,
  headerValue,
  httpUrl,
  identity,
  orEmpty,
  orNumber,
  text,
} from '../config/fields.js';
import { checkMapping, MAPPING_KEYS } from '../mapping/index.js';

const DAY_SECONDS = 24 * 3600;

/** The names that can be mapped. Each is safe in a URL's path once encoded, in a config file and on a terminal. */
export const ToolName = z
  .string()
  .regex(/^(?!\.\.?$|__proto__$)[\w./:-]{1,128}$/, "expected a tool's name: letters, digits and _ - . / :");

const money = MAPPING_KEYS.reviewAbove;
const whole = count(1, Number.MAX_SAFE_INTEGER).optional();

/** The limits that a person is asked to sign. */
const Limits = z.strictObject({
  maxAmount: money,
  maxTotalAmount: money,
  maxQuantity: whole,
  maxTotalQuantity: whole,
  maxUses: whole,
});

const GuardedToolConfig = z
  .strictObject({
    ...MAPPING_KEYS,
    /** The person is shown each call, and asked. */
    review: z.literal('always').optional(),
    /** `FAILED` says that a result with `isError` means that nothing happened. */
    isError: z.enum(['UNKNOWN', 'FAILED']).default('UNKNOWN'),
    propose: Limits.optional(),
  })
  .superRefine(checkMapping)
  .superRefine(({ amount, quantity, parameters = {}, propose = {} }, context) => {
    const fault = (path: string[], message: string) => context.addIssue({ code: 'custom', path, message });
    if ('arguments' in parameters)
      fault(['parameters', 'arguments'], "that name is taken by the call's arguments");
    for (const limit of Object.keys(propose)) {
      if (limit.endsWith('Amount') && !amount) fault(['propose', limit], 'it needs amount to be mapped');
      if (limit.endsWith('Quantity') && quantity === undefined)
        fault(['propose', limit], 'it needs quantity to be mapped');
    }
  });
export type GuardedToolConfig = z.infer<typeof GuardedToolConfig>;

const AgentConfig = z.strictObject({
  keyFile: text,
  principal: identity,
  organization: identity.optional(),
  approvals: httpUrl,
  token: z.string().regex(/^[\x21-\x7e]+$/, 'expected a ledger token, with no space or line break'),
  /** How long a proposed Mandate lasts. */
  mandateSeconds: count(60, 366 * DAY_SECONDS).default(DAY_SECONDS),
  /** How long a person is left alone after a refusal, a revocation or a limit of theirs. */
  askAgainSeconds: count(1, 30 * DAY_SECONDS).default(600),
  /** How long a retry waits for the person's answer. Clients give up at 60 s. */
  waitSeconds: count(0, 25).default(10),
});
export type AgentConfig = z.infer<typeof AgentConfig>;

/** Each only reads, and has an answer that is for its caller alone. */
export const METHODS = [
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'prompts/list',
  'prompts/get',
  'completion/complete',
] as const;

const word = z.preprocess(
  (value) => (typeof value === 'boolean' ? String(value) : value),
  orNumber(z.string()),
);

export const ServerUrl = httpUrl.refine(
  (url) => !URL.parse(url)?.username && !URL.parse(url)?.password,
  'put the login in headers, and not in the URL',
);

export const McpConfig = z
  .strictObject({
    command: z
      .array(word)
      .refine(([program]) => !!program, 'expected a program and its arguments')
      .optional(),
    env: orEmpty(z.record(z.string().regex(/^[^=\0]+$/, "expected a variable's name"), word), {}),
    cwd: text.optional(),
    url: ServerUrl.optional(),
    headers: orEmpty(z.record(headerName, headerValue), {}),
    agent: AgentConfig.optional(),
    // The receiver kit keeps a result for a day.
    repeatWindowSeconds: count(0, DAY_SECONDS / 2).default(300),
    methods: orEmpty(z.array(z.enum(METHODS)), []),
    tools: orEmpty(
      z.record(
        ToolName,
        z.union([z.literal('pass'), GuardedToolConfig], { error: 'expected pass, or a map with an action' }),
      ),
      {},
    ),
    fingerprints: orEmpty(z.record(ToolName, Digest), {}),
  })
  .superRefine(({ command, env, cwd, url, headers }, context) => {
    const fault = (path: string[], message: string) => context.addIssue({ code: 'custom', path, message });
    if (!command === !url) return fault([], 'give either command or url');
    if (url && Object.keys(env).length > 0) fault(['env'], 'it goes with command');
    if (url && cwd) fault(['cwd'], 'it goes with command');
    if (command && Object.keys(headers).length > 0) fault(['headers'], 'it goes with url');
  });
export type McpConfig = z.infer<typeof McpConfig>;
