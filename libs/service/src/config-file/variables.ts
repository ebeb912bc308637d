import { isObject } from '#hacp';
import type { Path } from './yaml.js';

const VARIABLE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g;

/** Replaces each `${NAME}` in a parsed file's keys and texts, so that a variable's value can never add structure. */
export class Variables {
  /** For each map, how its keys are written in the file. */
  private readonly writtenKeys = new WeakMap<object, Map<string, string>>();
  readonly value: unknown;

  /** `report` is given paths as they are written. */
  constructor(
    written: unknown,
    private readonly env: NodeJS.ProcessEnv,
    private readonly report: (path: Path, why: string) => void,
  ) {
    this.value = this.fill(written, []);
  }

  /** A path into `value`, with its keys as the file has them. */
  asWritten(path: Path): Path {
    let node = this.value;
    return path.map((step) => {
      if (typeof node !== 'object' || node === null) return step;
      const written = this.writtenKeys.get(node)?.get(String(step));
      node = Reflect.get(node, step);
      return written ?? step;
    });
  }

  private fill(node: unknown, path: Path): unknown {
    if (typeof node === 'string') return this.fillText(node, path);
    if (Array.isArray(node)) return node.map((item, i) => this.fill(item, [...path, i]));
    if (!isObject(node)) return node;
    const keys = new Map<string, string>();
    const entries = Object.entries(node).map(([written, value]) => {
      const key = this.fillText(written, [...path, written]);
      if (keys.has(key))
        this.report([...path, written], 'with its variable filled in, this key appears twice');
      keys.set(key, written);
      return [key, this.fill(value, [...path, written])];
    });
    const filled = Object.fromEntries(entries) as object;
    this.writtenKeys.set(filled, keys);
    return filled;
  }

  private fillText(text: string, path: Path): string {
    return text.replace(VARIABLE, (match, name?: string) => {
      if (match === '$${') return '${';
      const value = name !== undefined && Object.hasOwn(this.env, name) ? this.env[name] : undefined;
      if (value) return value;
      if (name === undefined)
        this.report(path, 'write a variable as ${NAME}, and those two characters as $${');
      else this.report(path, `the variable ${name} is ${value === undefined ? 'not set' : 'empty'}`);
      return match;
    });
  }
}
