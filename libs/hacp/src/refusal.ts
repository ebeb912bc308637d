import type { z } from 'zod';
import { OUTAGE_CODES, type AnyErrorCode } from './error-codes.js';

/**
 * An error with a stable `code` for programs, and a `message` that names the cause for people. Most mean that the input
 * was turned away. Some mean that no answer could be given: `isOutage` tells which.
 *
 * @example
 * if (error instanceof Refusal && error.code === 'UNKNOWN_KEY') await ledger.registerKey(key);
 */
export class Refusal extends Error {
  override readonly name: string = 'Refusal';

  constructor(
    readonly code: AnyErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/**
 * Whether a `Refusal` means that no answer could be given, so that the same call is safe to make again and may then
 * succeed. It is false for a refusal of the input, and for anything that is not a `Refusal`.
 *
 * @example
 * await ledger.record(receipt).catch((error) => (isOutage(error) ? retryLater(receipt) : report(error)));
 */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof Refusal)) return false;
  // A `LedgerError` knows from its HTTP status, which also covers a proxy's answer and a newer ledger's code.
  if ('isTransient' in error && error.isTransient === true) return true;
  return OUTAGE_CODES.some((code) => code === error.code);
}

/** Whether an error is a `Refusal` with one of these codes. */
export const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof Refusal && codes.includes(error.code);

/** Parses with a schema, or refuses under `code`, naming the members at fault. */
export function parseAs<T>(schema: z.ZodType<T>, value: unknown, code: AnyErrorCode): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw new Refusal(code, faults.join('; ').slice(0, 600));
}

/** Like `parseAs`, but hands back the value itself. Signed data must not be replaced by a parser's copy. */
export function checkAs<T>(schema: z.ZodType<T>, value: unknown, code: AnyErrorCode): T {
  parseAs(schema, value, code);
  return value as T;
}

/** Truncates untrusted text, so that its author cannot choose the size of our message. */
export const cut = (text: string, length = 200): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

/** Untrusted text, truncated and quoted for a message. */
export const quote = (text: string): string => JSON.stringify(cut(text));
