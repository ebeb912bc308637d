import type { z } from 'zod';

export type HcpErrorCode =
  | 'MALFORMED_MESSAGE'
  | 'MALFORMED_SHAPE'
  | 'MALFORMED_RESPONSE'
  | 'MALFORMED_TOOL_CALL'
  | 'QUESTION_NOT_OPEN'
  | 'REF_ID_IN_USE'
  | 'TOO_LARGE'
  | 'METHOD_NOT_SUPPORTED'
  | 'VERSION_NOT_SUPPORTED'
  | 'INVALID_ANSWER';

/** Member names and array indexes, from the outside in. */
export type Path = readonly (string | number)[];

/** What is wrong with a value, and where in it. */
export interface Fault {
  path: Path;
  reason: string;
}

/** A message, shape or answer that breaks the protocol. The message reads `params.shape.min: REASON`. */
export class HcpError extends Error implements Fault {
  override readonly name = 'HcpError';

  constructor(
    readonly code: HcpErrorCode,
    readonly reason: string,
    readonly path: Path = [],
  ) {
    super(path.length > 0 ? `${path.map(nameOf).join('.')}: ${reason}` : reason);
  }
}

/** Quotes another party's text for an error message, on one line and cut short. */
export const quoted = (text: string): string =>
  JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);

const nameOf = (step: string | number): string =>
  /^[\w-]{1,60}$/.test(String(step)) ? String(step) : quoted(String(step));

export function firstFault({ issues: [issue] }: z.ZodError): Fault {
  return { path: (issue?.path ?? []) as Path, reason: issue?.message ?? 'invalid' };
}

export function readAs<T>(schema: z.ZodType<T>, value: unknown, code: HcpErrorCode, at: Path = []): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const { path, reason } = firstFault(parsed.error);
  throw new HcpError(code, reason, [...at, ...path]);
}
