import canonicalize from 'canonicalize';
import { sha256Base64Url } from '#bytes';

/**
 * RFC 8785, except that lone surrogates are escaped rather than refused, as the reference SDK does. `canonicalize`
 * refuses them from version 4 on, which is why it is pinned to 3.
 *
 * @example
 * canonicalJson({ b: 1, a: [2] }); // '{"a":[2],"b":1}'
 */
export function canonicalJson(value: unknown): string {
  const text = canonicalize(value);
  if (text === undefined || holdsFunction(value)) throw new TypeError('the value has no JSON form');
  return text;
}

/** `canonicalize` writes a function as text that is not JSON, and that must never be signed. */
function holdsFunction(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'function';
  const members = value as Record<string, unknown>;
  if (typeof members.toJSON === 'function') return false;
  if (Array.isArray(value)) return value.some(holdsFunction);
  // `for...in` allocates nothing, unlike `Object.values`.
  for (const name in members) {
    const member = members[name];
    if (typeof member !== 'string' && Object.hasOwn(members, name) && holdsFunction(member)) return true;
  }
  return false;
}

/** The HACP digest of raw bytes or UTF-8 text, as used for a Decision's `evidence`. */
export const digestOfBytes = (data: Uint8Array | string): string => `sha256:${sha256Base64Url(data)}`;

/**
 * The HACP digest of a value's canonical JSON.
 *
 * @example
 * receipt.actionDigest === digestOf(envelope);
 */
export const digestOf = (value: unknown): string => digestOfBytes(canonicalJson(value));

export const sameJson = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A copy with no member that is `undefined`, at any depth. Canonical JSON skips those, but the reference SDK refuses them. */
export function withoutUndefined<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withoutUndefined) as T;
  if (!isObject(value) || typeof value.toJSON === 'function') return value;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([name, member]) => [name, withoutUndefined(member)])) as T;
}
