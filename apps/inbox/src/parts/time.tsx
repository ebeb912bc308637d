import { useEffect, useState } from 'preact/hooks';
import { localTime } from '#inbox';

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;
const RELATIVE = new Intl.RelativeTimeFormat('en');

/** A time as "in 3 hours" or "2 minutes ago", kept up to date. */
export function RelativeTime({ time }: { time: string }) {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, []);
  const ms = Date.parse(time) - Date.now();
  const [unit, size] = UNITS.find(([name, each]) => Math.abs(ms) >= each * (name === 'minute' ? 1 : 2)) ?? [];
  const soon = ms > 5000 ? 'in under a minute' : 'just now';
  return (
    <time dateTime={time} title={localTime(time)}>
      {unit && size ? RELATIVE.format(Math.round(ms / size), unit) : soon}
    </time>
  );
}
