import { HcpError, type HcpErrorCode, type Path } from './error.js';

/** Bounds on one message. HCP itself sets none. Characters are UTF-16 code units. */
export interface MessageLimits {
  /** Composites within composites: 32 unless given, and never more. */
  shapeDepth?: number;
  /** Shapes, the composites among them. */
  shapes?: number;
  /** Options, of all shapes together. */
  options?: number;
  /** A label, description, option, key, unit, media type or refId. */
  labelCharacters?: number;
  /** A rationale with all its parts, or the reason for a cancel. */
  rationaleCharacters?: number;
}

export const MAX_SHAPE_DEPTH = 32;

/** Leaves room for the deepest shape, in which each composite takes three levels. */
export const MAX_JSON_DEPTH = 128;

export function checkLimit(count: number, limit: number | undefined, unit: string, path: Path): void {
  if (limit !== undefined && count > limit)
    throw new HcpError('TOO_LARGE', `more than ${limit} ${unit}`, path);
}

/**
 * Copies a JSON value, leaving out members that are `undefined`. Refuses what JSON would change or drop, such as NaN or
 * a Date. It stops at a fixed depth, so neither deep input nor a cycle can overflow the stack.
 */
export function copyJson<T>(value: T, code: HcpErrorCode, at: Path = []): T {
  const path = [...at];
  const within = (step: string | number, inner: unknown): unknown => {
    path.push(step);
    const copied = copy(inner);
    path.pop();
    return copied;
  };
  const copy = (part: unknown): unknown => {
    if (part === null || typeof part === 'string' || typeof part === 'boolean' || Number.isFinite(part))
      return part;
    if (path.length >= MAX_JSON_DEPTH)
      throw new HcpError('TOO_LARGE', `nested more than ${MAX_JSON_DEPTH} levels deep`, path.slice(0, 3));
    if (Array.isArray(part)) return Array.from(part, (item, i) => within(i, item));
    if (!isPlainObject(part)) throw new HcpError(code, 'expected a JSON value', path);
    const members = Object.entries(part).filter(([, member]) => member !== undefined);
    return Object.fromEntries(members.map(([name, member]) => [name, within(name, member)]));
  };
  return copy(value) as T;
}

/** Compares no prototype with `Object.prototype`, since an object may come from another realm. */
function isPlainObject(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
