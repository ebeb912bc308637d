import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { z } from 'zod';
import { decodeUtf8, Refusal } from '#hacp';
import { Variables } from './variables.js';
import { withLineFeeds, YamlFile, type Path } from './yaml.js';

const MAX_BYTES = 1024 * 1024;
const MAX_FAULTS = 5;

/** A config file with its variables filled in. A fault names its line and key, and never a value, which may be a secret. */
export class ConfigFile {
  private readonly yaml: YamlFile;
  private readonly variables: Variables;

  /** `ifEmpty` says how to fill an empty file. */
  constructor(
    readonly name: string,
    env: NodeJS.ProcessEnv,
    ifEmpty: string,
  ) {
    this.yaml = new YamlFile(textOf(name), (line, why) => badConfig([`${name}:${line}: ${why}`]));
    if (this.yaml.value === null) throw badConfig([`${name} is empty. ${ifEmpty}`]);
    const faults: string[] = [];
    this.variables = new Variables(this.yaml.value, env, (path, why) =>
      faults.push(this.describe(path, why)),
    );
    if (faults.length > 0) throw badConfig(faults);
  }

  /** A path that the file gives, which is relative to the file's folder. */
  resolve(path: string): string {
    return resolve(dirname(this.name), path);
  }

  /** For a fault that shows only when a setting is used, such as a file that cannot be read. */
  fault(path: Path, why: string): Refusal {
    return badConfig([this.describe(this.variables.asWritten(path), why)]);
  }

  parse<T>(schema: z.ZodType<T>): T {
    const result = schema.safeParse(this.variables.value, { error: plainMessage });
    if (result.success) return result.data;
    const issues = result.error.issues.flatMap((issue) => flatten(issue, []));
    // A misspelt key is also a missing one, and the misspelling is what to mend.
    issues.sort((a, b) => Number(b.code === 'unrecognized_keys') - Number(a.code === 'unrecognized_keys'));
    throw badConfig(issues.flatMap((issue) => this.faultsOf(issue)));
  }

  private faultsOf(issue: z.core.$ZodIssue): string[] {
    const written = (...more: string[]) => this.variables.asWritten([...issue.path, ...more]);
    if (issue.code === 'unrecognized_keys')
      return issue.keys.map((key) => this.describe(written(key), 'there is no such key', /^[a-z_-]{1,24}$/i));
    const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : undefined;
    return [this.describe(written(), message ?? issue.message)];
  }

  /** An API key is a key of the file, and so is a secret that has slipped out of its place. Neither is shown. */
  private describe(path: Path, why: string, lastKeyShown = /^[\w./-]{1,128}$/): string {
    const keys = path.map((step, i) => {
      if (typeof step === 'number') return `[${step}]`;
      const key = String(step);
      const isPlain = path[i - 1] !== 'apiKeys' && (i < path.length - 1 || lastKeyShown.test(key));
      return isPlain || /^\$\{\w+\}$/.test(key) ? `.${key}` : '.(not shown)';
    });
    const where = keys.join('').replace(/^\./, '');
    return `${this.name}:${this.yaml.lineOf(path)}: ${where ? `${where}: ` : ''}${why}`;
  }
}

function textOf(name: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(name);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Refusal(
      'CANNOT_READ',
      `cannot read ${name}: ${code === 'ENOENT' ? 'there is no such file' : code}`,
    );
  }
  if (bytes.length > MAX_BYTES) throw badConfig([`${name} is over ${MAX_BYTES} bytes`]);
  try {
    return withLineFeeds(decodeUtf8(bytes));
  } catch {
    throw badConfig([`${name} is not UTF-8: save it in that encoding`]);
  }
}

/** Where a value may take several forms, the faults of the form that it has. */
function flatten(issue: z.core.$ZodIssue, above: PropertyKey[]): z.core.$ZodIssue[] {
  const path = [...above, ...issue.path];
  const isOtherForm = ({ code, path }: z.core.$ZodIssue) =>
    path.length === 0 && (code === 'invalid_type' || code === 'invalid_value');
  const form = issue.code === 'invalid_union' && issue.errors.find((faults) => !faults.some(isOtherForm));
  return form ? form.flatMap((each) => flatten(each, path)) : [{ ...issue, path }];
}

const KINDS: Record<string, string> = { object: 'a map', record: 'a map', array: 'a list', string: 'text' };

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'it is required';
  if (issue.code === 'invalid_type') return `expected ${KINDS[issue.expected] ?? `a ${issue.expected}`}`;
  return issue.code === 'invalid_value' ? `expected ${issue.values.join(' or ')}` : undefined;
}

function badConfig(faults: string[]): Refusal {
  const more = faults.length > MAX_FAULTS ? [`and ${faults.length - MAX_FAULTS} more`] : [];
  return new Refusal('BAD_SETTING', [...faults.slice(0, MAX_FAULTS), ...more].join('; '));
}
