const DAY_MS = 86_400_000;

export interface Period {
  from?: string;
  to?: string;
}

const iso = (ms: number): string => new Date(ms).toISOString().replace('.000', '');

/** From midnight UTC, so that the period is the same all day. */
export const lastDays = (days: number): Period => ({
  from: iso((Math.floor(Date.now() / DAY_MS) - days) * DAY_MS),
});

/** A calendar quarter in UTC, counted from the present one. */
function quarter(offset: number): Period {
  const now = new Date();
  const start = (n: number) =>
    iso(Date.UTC(now.getUTCFullYear(), 3 * (Math.floor(now.getUTCMonth() / 3) + n)));
  return { from: start(offset), to: start(offset + 1) };
}

export const namedPeriods = (): [string, Period][] => [
  ['Last 7 days', lastDays(7)],
  ['This quarter', quarter(0)],
  ['Last quarter', quarter(-1)],
  ['All time', { from: iso(0) }],
];
