import type { LineResult } from '#client';
import { Refusal } from '#hacp';
import { isTransient, type Problems } from '../http/problem.js';
import type { Outcome } from '../log/sequencer.js';
import { VOID_REVOCATION } from './void-revocation.js';

/** Words one record's fate, given how its write settled. */
export async function lineResult(
  line: number,
  id: unknown,
  write: Promise<Outcome | Refusal>,
  problems: Problems,
  more?: (outcome: Outcome) => Promise<Partial<LineResult>>,
): Promise<LineResult> {
  const named = typeof id === 'string' && id !== '' ? id : undefined;
  try {
    const outcome = await write;
    if (outcome instanceof Refusal) throw outcome;
    const { index, leaf, standing } = outcome;
    if (standing === 'void')
      return { line, result: 'rejected', id: named, index, standing, ...VOID_REVOCATION };
    return {
      line,
      result: leaf ? 'recorded' : 'duplicate',
      id: named,
      index,
      standing,
      ...(more && (await more(outcome))),
    };
  } catch (error) {
    const problem = problems.of(error);
    return {
      line,
      result: 'rejected',
      id: named,
      code: problem.code,
      detail: problem.detail,
      retry: isTransient(problem) || undefined,
    };
  }
}
