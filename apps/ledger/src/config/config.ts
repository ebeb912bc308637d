import { resolve } from 'node:path';
import { z } from 'zod';
import { Refusal } from '#hacp';
import { file, logLevel, parseSettings, postgresUrl, variableNamed, whole } from '#service';
import { isKeyName, parseWitnessKey, type VerifierKey } from '#tlog';
import { parseAllowList } from '#webhooks';
import { SIGN_IN_NEEDS, SIGN_IN_SETTINGS } from './sign-in-settings.js';
import { parseKmsAddress } from './kms/address.js';

/** `KEY URL`, or several of those with commas. */
function parseWitnesses(text: string, context: z.RefinementCtx): { key: VerifierKey; url: string }[] {
  try {
    return text.split(',').map((entry) => {
      const [key = '', url = ''] = entry.trim().split(/\s+/);
      return {
        key: parseWitnessKey(key),
        url: z
          .url({ protocol: /^https?$/ })
          .parse(url)
          .replace(/\/$/, ''),
      };
    });
  } catch {
    context.addIssue(
      "expected a witness's verifier key, a space and its URL, or several of those with commas",
    );
    return z.NEVER;
  }
}

const name = z.string().regex(/^\w[\w.-]{0,199}$/, 'expected letters, digits, dots and dashes');

/** The parts of the work that a replica can take on. */
export const ReplicaRole = z.enum(['ingest', 'status', 'audit', 'publish'], {
  error: 'expected some of ingest, status, audit and publish, with commas',
});
export type ReplicaRole = z.infer<typeof ReplicaRole>;

/** Each setting's variable is its name in capitals after `LEDGER_`: `dataDir` is `LEDGER_DATA_DIR`. Vault's have no prefix. */
const Settings = z.object({
  dataDir: z.string().default('ledger-data'),
  host: z.string().default('127.0.0.1'),
  port: whole(0, 65535).default(8470),
  roles: z
    .string()
    .transform((text) =>
      text.trim() === 'all' ? ReplicaRole.options : text.split(',').map((role) => role.trim()),
    )
    .pipe(z.array(ReplicaRole))
    .optional(),
  origin: z.string().max(255).refine(isKeyName, 'expected a name with no space or +').optional(),
  freshnessSeconds: whole(1, 3600).optional(),
  tlsCert: file.optional(),
  tlsKey: file.optional(),
  signingKeyFile: file.optional(),
  signingKeyCommand: z.string().optional(),
  signingKeyPassphrase: z.string().optional(),
  kms: z.string().transform(parseKmsAddress).optional(),
  kmsTokenFile: z.string().optional(),
  kmsTimeoutSeconds: whole(1, 600).optional(),
  // Other programs use Vault's variables too, so they are looked at only under LEDGER_KMS.
  vaultToken: z.string().optional(),
  vaultNamespace: z.string().optional(),
  vaultCacert: z.string().optional(),
  vaultClientCert: z.string().optional(),
  vaultClientKey: z.string().optional(),
  vaultTlsServerName: z.string().optional(),
  adminToken: z
    .string()
    .regex(/^[\x21-\x7e]{16,}$/, 'expected at least 16 characters, with no space')
    .optional(),
  ...SIGN_IN_SETTINGS,
  eventStoreUrl: z
    .string()
    .regex(
      /^(postgres|postgresql|(esdb|kurrentdb|kurrent|kdb)(\+discover)?):\/\//,
      'expected a postgres://, esdb:// or kurrentdb:// URL',
    )
    .optional(),
  eventStream: name.optional(),
  databaseUrl: postgresUrl.optional(),
  kafkaBrokers: z
    .string()
    .transform((text) => text.split(',').map((broker) => broker.trim()))
    .refine(
      (brokers) => brokers.every((broker) => /^[\w.-]+:\d{1,5}$/.test(broker)),
      'expected host:port, or several with commas',
    )
    .optional(),
  kafkaPrefix: name.default('hacp'),
  kafkaTls: z.stringbool({ error: 'expected true or false' }).optional(),
  kafkaTlsCa: file.optional(),
  kafkaTlsCert: file.optional(),
  kafkaTlsKey: file.optional(),
  kafkaSaslMechanism: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['plain', 'scram-sha-256', 'scram-sha-512']))
    .optional(),
  kafkaSaslUsername: z.string().optional(),
  kafkaSaslPassword: z.string().optional(),
  witnesses: z.string().transform(parseWitnesses).default([]),
  webhookAllow: z.string().transform(parseAllowList).optional(),
  webhookRetrySeconds: z
    .string()
    .transform((text) => text.split(',').map((gap) => gap.trim()))
    .pipe(z.array(whole(1, 7 * 86_400)).max(100))
    .optional(),
  retentionDays: whole(1, 36_500).optional(),
  metricsPort: whole(1, 65535).optional(),
  workers: whole(1, 256).optional(),
  logLevel,
});

export type Setting = keyof z.infer<typeof Settings>;
export type Config = z.infer<typeof Settings> & {
  /** Where `signingKeyFile` was read from. It is read again during a rotation. */
  signingKeyFilePath?: string;
};
export const CONFIG = Symbol('Config');

const SETTINGS = Object.keys(Settings.shape) as Setting[];
const CLIENT_VARIABLES = ['LEDGER_URL', 'LEDGER_TOKEN', 'LEDGER_VERIFIER_KEY', 'LEDGER_KEY_PASSPHRASE'];
const FLAGS: Partial<Record<Setting, string>> = {
  dataDir: '--data',
  host: '--host',
  port: '--port',
  roles: '--roles',
  origin: '--origin',
  tlsCert: '--tls-cert',
  tlsKey: '--tls-key',
};

/** Settings that make sense only with another. */
const NEEDS: [Setting, Setting][] = [
  ...SIGN_IN_NEEDS,
  ['kmsTokenFile', 'kms'],
  ['tlsCert', 'tlsKey'],
  ['tlsKey', 'tlsCert'],
  ['kafkaTlsCert', 'kafkaTlsKey'],
  ['kafkaTlsKey', 'kafkaTlsCert'],
  ['kafkaSaslMechanism', 'kafkaSaslUsername'],
  ['kafkaSaslUsername', 'kafkaSaslPassword'],
  ['kafkaSaslPassword', 'kafkaSaslMechanism'],
];

/**
 * Reads the settings from the environment, with `overrides` on top. An empty variable counts as unset.
 *
 * @example
 * const ledger = await startLedger(loadConfig(process.env, { port: '0' }));
 */
export function loadConfig(env: NodeJS.ProcessEnv, overrides: Partial<Record<Setting, string>> = {}): Config {
  const given = Object.fromEntries(
    SETTINGS.map((name) => [name, overrides[name] ?? (env[variableOf(name)] || undefined)]),
  );
  if (given.signingKeyFile && given.signingKeyCommand)
    throw badSetting('signingKeyCommand', `set either this or ${variableOf('signingKeyFile')}`);
  const settings = parseSettings(Settings, given, { needs: NEEDS, variableOf, badSetting });
  return { ...settings, signingKeyFilePath: given.signingKeyFile && resolve(given.signingKeyFile) };
}

/** Whether this replica takes on a part of the work. With no roles set, it takes on all. */
export const serves = ({ roles }: Config, role: string): boolean =>
  roles?.some((each) => each === role) ?? true;

export function badSetting(setting: Setting, why: string): Refusal {
  const flag = FLAGS[setting];
  return new Refusal('BAD_SETTING', `${variableOf(setting)}${flag ? ` (${flag})` : ''}: ${why}`);
}

/** Variables that look like settings and are none. A mistyped one would otherwise change nothing, silently. */
export function unknownVariables(env: NodeJS.ProcessEnv): string[] {
  const known = [...SETTINGS.map(variableOf), ...CLIENT_VARIABLES];
  return Object.keys(env).filter((name) => /^LEDGER_(?!APPROVALS_)/.test(name) && !known.includes(name));
}

export const variableOf = (setting: Setting): string =>
  variableNamed(setting.startsWith('vault') ? '' : 'LEDGER_', setting);
