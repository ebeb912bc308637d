import { z } from 'zod';
import { APPROVAL_LIMITS, DEFAULT_APPROVALS_PORT } from '#approvals';
import { Refusal } from '#hacp';
import { file, logLevel, parseSettings, postgresUrl, publicUrl, variableNamed, whole } from '#service';
import { NOTIFY_SETTINGS } from './notify/settings.js';

const PREFIX = 'LEDGER_APPROVALS_';

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

/** Each setting's variable is its name in capitals after `LEDGER_APPROVALS_`, but for those in `CLIENT_VARIABLES`. */
const Schema = z.object({
  url: z.string().default('http://127.0.0.1:8470'),
  token: z.string({ error: 'give a ledger token' }),
  key: z.string().optional(),
  data: z.string().default('approvals-data'),
  store: postgresUrl.optional(),
  host: z.string().default('127.0.0.1'),
  port: whole(0, 65535).default(DEFAULT_APPROVALS_PORT),
  metricsPort: whole(1, 65535).optional(),
  publicUrl: publicUrl.optional(),
  tlsCert: file.optional(),
  tlsKey: file.optional(),
  extractor: z.string().optional(),
  currency: z
    .string()
    .regex(/^[A-Z]{3}$/, 'expected a code such as EUR')
    .optional(),
  timeZone: z.string().refine(isTimeZone, 'expected a name such as Europe/Berlin').optional(),
  openPerPerson: whole(1, 1_000_000).default(APPROVAL_LIMITS.openPerPerson),
  sentPerMinute: whole(1, 1_000_000).default(APPROVAL_LIMITS.sentPerMinute),
  openPerAgent: whole(1, 1_000_000).default(10_000),
  sentPerAgentMinute: whole(1, 1_000_000).default(1000),
  maxWaiting: whole(1, 1_000_000).default(10_000),
  ...NOTIFY_SETTINGS,
  logLevel,
});

export type Settings = z.infer<typeof Schema>;
export type Setting = keyof Settings;
export const SETTINGS = Symbol('Settings');

/** Settings as a flag or a variable would give them. A number may be given as a number. */
export type GivenSettings = Partial<Record<Setting, string | number>>;

const NAMES = Object.keys(Schema.shape) as Setting[];
/** The ledger is named as it is for every other client command. */
const CLIENT_VARIABLES: Partial<Record<Setting, string>> = {
  url: 'LEDGER_URL',
  token: 'LEDGER_TOKEN',
  key: 'LEDGER_VERIFIER_KEY',
};
/** The settings that have a flag too, which is the name with dashes. */
const FLAGS: Setting[] = [
  'url',
  'token',
  'key',
  'data',
  'store',
  'host',
  'port',
  'metricsPort',
  'publicUrl',
  'tlsCert',
  'tlsKey',
  'extractor',
  'currency',
  'timeZone',
  'openPerPerson',
  'sentPerMinute',
  'openPerAgent',
  'sentPerAgentMinute',
];

/** Settings that make sense only with another. */
const NEEDS: [Setting, Setting][] = [
  ['tlsCert', 'tlsKey'],
  ['tlsKey', 'tlsCert'],
  ['smtpUrl', 'mailFrom'],
  ['mailFrom', 'smtpUrl'],
  ['webhookUrl', 'webhookSecret'],
  ['webhookSecret', 'webhookUrl'],
];

/** Reads the settings from the environment, with `overrides` on top. An empty value counts as unset. */
export function loadSettings(env: NodeJS.ProcessEnv, overrides: GivenSettings): Settings {
  const given = Object.fromEntries(
    NAMES.map((name) => [name, (overrides[name]?.toString() ?? env[variableOf(name)]) || undefined]),
  );
  return parseSettings(Schema, given, { needs: NEEDS, variableOf, badSetting });
}

export function badSetting(setting: Setting, why: string): Refusal {
  const flag = FLAGS.includes(setting) ? ` (--${setting.replace(/[A-Z]/g, '-$&').toLowerCase()})` : '';
  return new Refusal('BAD_SETTING', `${variableOf(setting)}${flag}: ${why}`);
}

/** Variables that look like settings and are none. A mistyped one would otherwise change nothing, silently. */
export function unknownVariables(env: NodeJS.ProcessEnv): string[] {
  const known = [...NAMES.map(variableOf), `${PREFIX}URL`];
  return Object.keys(env).filter((name) => name.startsWith(PREFIX) && !known.includes(name));
}

const variableOf = (setting: Setting): string => CLIENT_VARIABLES[setting] ?? variableNamed(PREFIX, setting);
