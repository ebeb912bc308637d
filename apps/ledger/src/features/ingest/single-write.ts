import { sameJson } from '#hacp';
import type { LoggedRecord } from '#api';
import type { Submission, Written } from '../../core/index.js';

// What a single record and a reservation have in common.

/** Each write counts as at least this many bytes, which also bounds how many are under way. */
export const MIN_WEIGHT = 16 * 1024;
export const CHECKED_TOGETHER = 128;

/** The writer has the record, so the answer repeats it only if the log holds it in other bytes. */
export function shortAnswer({ content }: Submission, { created, answer }: Written<LoggedRecord>): Written {
  const { record, ...proof } = answer;
  return { created, answer: created || sameJson(record, content.record) ? proof : answer };
}
