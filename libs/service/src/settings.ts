import { readFileSync } from 'node:fs';
import { z } from 'zod';

// Schemas for settings, which arrive as text from flags and variables.

export const whole = (min: number, max: number) =>
  z
    .string()
    .refine((text) => /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max, {
      error: `expected a whole number from ${min} to ${max}`,
    })
    .transform(Number);

/** A path, which stands for the file's text. */
export const file = z.string().transform((path, context) => {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    context.addIssue(`cannot read ${path} (${(error as NodeJS.ErrnoException).code})`);
    return z.NEVER;
  }
});

export const logLevel = z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info');

export const postgresUrl = z.string().regex(/^postgres(ql)?:\/\//, 'expected a postgres:// URL');

/** An http(s) URL that paths are added to. It comes out with no slash at its end. */
export const publicUrl = z
  .url({ protocol: /^https?$/, error: 'expected an http(s) URL', abort: true })
  .transform((text) => new URL(text))
  .refine((url) => url.href === url.origin + url.pathname, 'expected no login, query or fragment')
  .transform((url) => url.href.replace(/\/$/, ''));

/** A setting's variable: `dataDir` after `LEDGER_` is `LEDGER_DATA_DIR`. */
export const variableNamed = (prefix: string, setting: string): string =>
  prefix + setting.replace(/[A-Z]/g, '_$&').toUpperCase();

interface SettingRules<Name> {
  /** Pairs in which the first setting makes sense only with the second. */
  needs: readonly [Name, Name][];
  variableOf: (setting: Name) => string;
  badSetting: (setting: Name, why: string) => Error;
}

/** Checks a service's settings, and names the first that is at fault. */
export function parseSettings<T, Name extends string>(
  schema: z.ZodType<T>,
  given: Record<string, string | undefined>,
  { needs, variableOf, badSetting }: SettingRules<Name>,
): T {
  const result = schema.safeParse(given);
  const [issue] = result.error?.issues ?? [];
  if (!result.success) throw badSetting(issue?.path[0] as Name, issue?.message ?? 'not valid');
  for (const [setting, needed] of needs) {
    if (given[setting] && !given[needed])
      throw badSetting(needed, `must be set together with ${variableOf(setting)}`);
  }
  return result.data;
}
