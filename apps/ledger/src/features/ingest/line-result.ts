import type { LineResult } from '#api';
import { Refusal } from '#hacp';
import { isTransient, type Problems } from '#service';
import type { Appended } from '../../core/index.js';
import { VOID_REVOCATION } from './void-revocation.js';

/** Builds the NDJSON result line for one record. */
export async function lineResult(
  line: number,
  id: unknown,
  write: Promise<Appended | Refusal>,
  problems: Problems,
  more?: (appended: Appended) => Promise<Partial<LineResult>>,
): Promise<LineResult> {
  const named = typeof id === 'string' && id !== '' ? id : undefined;
  try {
    const appended = await write;
    if (appended instanceof Refusal) throw appended;
    const { index, leaf, standing } = appended;
    if (standing === 'void')
      return { line, result: 'rejected', id: named, index, standing, ...VOID_REVOCATION };
    return {
      line,
      result: leaf ? 'recorded' : 'duplicate',
      id: named,
      index,
      standing,
      ...(more && (await more(appended))),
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
