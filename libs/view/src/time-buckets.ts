const MAX_BUCKETS = 48;
const DAY_MS = 86_400_000;
const STEPS_MS = [1, 5, 15, 60, 360, 1440, 2880, 10_080].map((minutes) => minutes * 60_000);

/** Outliers lie this many interquartile ranges, and at least a week, beyond the quartiles. */
const FENCE = 6;

export interface Buckets<T> {
  stepMs: number;
  buckets: { start: number; items: T[] }[];
  /** Items that are dated far from all the others. */
  outliers: T[];
}

/** Sorts items into equal periods. A record can claim any time, so outliers are set apart: one of them would flatten a chart. */
export function bucketsOf<T>(items: readonly T[], timeOf: (item: T) => number): Buckets<T> {
  const times = items
    .map(timeOf)
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const quarter = Math.ceil((times.length - 1) / 4);
  const [low, high] = [times[quarter], times[Math.max(quarter, times.length - 1 - quarter)]];
  if (low === undefined || high === undefined) return { stepMs: 0, buckets: [], outliers: [...items] };
  const reach = Math.max(FENCE * (high - low), 7 * DAY_MS);
  const isNear = (time: number) => time >= low - reach && time <= high + reach;
  const [earliest = low, latest = high] = [times.find(isNear), times.findLast(isNear)];

  const span = latest - earliest;
  const stepMs =
    STEPS_MS.find((step) => span < step * MAX_BUCKETS) ?? Math.ceil(span / MAX_BUCKETS / DAY_MS) * DAY_MS;
  const first = Math.floor(earliest / stepMs);
  const buckets = Array.from({ length: Math.floor(latest / stepMs) - first + 1 }, (_, i) => ({
    start: (first + i) * stepMs,
    items: [] as T[],
  }));
  const outliers: T[] = [];
  for (const item of items)
    (buckets[Math.floor(timeOf(item) / stepMs) - first]?.items ?? outliers).push(item);
  return { stepMs, buckets, outliers };
}
