import { configure } from 'safe-stable-stringify';
import { sha256Base64Url } from '#bytes';

const stringifySorted = configure({ strict: true });

/** RFC 8785, except that lone surrogates are escaped rather than refused, as the reference SDK does. */
export function canonicalJson(value: unknown): string {
  const text = stringifySorted(value);
  if (text === undefined) throw new TypeError(`${typeof value} has no JSON form`);
  return text;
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
