/** The gaps between attempts that Standard Webhooks suggests: ten attempts over 75 hours. */
export const DEFAULT_RETRY_SECONDS = [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];

const JITTER = 0.2;
const THROTTLING = [429, 502, 503, 504];
const THROTTLE_MS = 1000;
const MAX_RETRY_AFTER_MS = 24 * 3_600_000;

/** How an event stands that has failed. Times are milliseconds since 1970, so that they hold after a restart. */
export interface Retry {
  firstAt: number;
  lastAt: number;
  error: string;
  /** How many of the schedule's gaps have been used. */
  step: number;
  /** `null` once the schedule is used up: the event is abandoned. */
  dueAt: number | null;
}

/** An attempt that was made ahead of the schedule does not use up a step of it. */
export function afterFailure(
  retry: Retry | undefined,
  { error, now, random }: { error: string; now: number; random: number },
  gapSeconds: readonly number[],
): Retry {
  if (retry?.dueAt && now < retry.dueAt) return { ...retry, lastAt: now, error };
  const { firstAt = now, step = 0 } = retry ?? {};
  const gap = gapSeconds[step];
  const dueAt = gap === undefined ? null : now + Math.round(gap * 1000 * (1 + JITTER * random));
  return { firstAt, lastAt: now, error, step: step + 1, dueAt };
}

/** For how long a failed attempt's answer asks to be sent nothing. Retry-After is a number of seconds or a date. */
export function pauseAfter(status: number | undefined, retryAfter: string | undefined, now: number): number {
  const asked = /^\d+$/.test(retryAfter ?? '')
    ? Number(retryAfter) * 1000
    : Date.parse(retryAfter ?? '') - now;
  if (asked > 0) return Math.min(asked, MAX_RETRY_AFTER_MS);
  return status !== undefined && THROTTLING.includes(status) ? THROTTLE_MS : 0;
}
