import type { AnyErrorCode } from './error-codes.js';
import type { Refusal } from './refusal.js';
import type { Outcome } from './scope.js';

/** If a look-up throws one of these, the verdict is DENY. Any other error is rethrown, with no verdict. */
const PROTOCOL_ERRORS: AnyErrorCode[] = [
  'OBJECT_NOT_FOUND',
  'INVALID_PROOF',
  'INVALID_REVOCATION',
  'STATUS_PROOF_INVALID',
];

/** Thrown by `check` to end verification early, with a verdict. */
class Denial extends Error {
  constructor(readonly reasonCodes: string[]) {
    super('DENY');
  }
}

export function check(holds: unknown, ...reasonCodes: string[]): asserts holds {
  if (!holds) throw new Denial(reasonCodes);
}

/** The DENY that an error stands for. Any other error is thrown again. */
export function denialOf(error: unknown): Outcome {
  if (error instanceof Denial) return { verdict: 'DENY', reasonCodes: error.reasonCodes };
  const { code = '' } = (error ?? {}) as Partial<Refusal>;
  if (!PROTOCOL_ERRORS.includes(code)) throw error;
  return { verdict: 'DENY', reasonCodes: [code] };
}
