import { z } from 'zod';
import { Refusal } from '#hacp';
import { file, logLevel, parseSettings, publicUrl, variableNamed, whole } from '#service';

/** What differs from one machine or replica to the next. Everything else is in the config file. */
const Schema = z.object({
  config: z.string({ error: 'name the config file. If you have none, hacp-ledger gateway init writes one' }),
  url: z.string().default('http://127.0.0.1:8470'),
  token: z.string({ error: 'give a ledger token' }),
  key: z.string().optional(),
  host: z.string().default('127.0.0.1'),
  port: whole(0, 65535).default(8472),
  metricsPort: whole(1, 65535).optional(),
  publicUrl: publicUrl.optional(),
  tlsCert: file.optional(),
  tlsKey: file.optional(),
  logLevel,
});

export type Settings = z.infer<typeof Schema>;
type Setting = keyof Settings;

/** The command's flags, in camel case. `url` is the ledger's. */
export interface GatewayOptions extends Partial<Record<Setting, string | number>> {
  /** For the config's variables, and for the settings that are not given here. None are read unless this is given. */
  env?: NodeJS.ProcessEnv;
}

/** An empty value counts as unset. */
export function loadSettings({ env = {}, ...flags }: GatewayOptions): Settings {
  const given = Object.fromEntries(
    Schema.keyof().options.map((name) => [
      name,
      (flags[name]?.toString() ?? env[variableOf(name)]) || undefined,
    ]),
  );
  const needs: [Setting, Setting][] = [
    ['tlsCert', 'tlsKey'],
    ['tlsKey', 'tlsCert'],
  ];
  return parseSettings(Schema, given, { needs, variableOf, badSetting });
}

export function badSetting(setting: Setting, why: string): Refusal {
  const flag = setting.replace(/[A-Z]/g, '-$&').toLowerCase();
  return new Refusal('BAD_SETTING', `--${flag} (${variableOf(setting)}): ${why}`);
}

const variableOf = (setting: Setting): string =>
  setting === 'key'
    ? 'LEDGER_VERIFIER_KEY'
    : variableNamed(setting === 'url' || setting === 'token' ? 'LEDGER_' : 'LEDGER_GATEWAY_', setting);
