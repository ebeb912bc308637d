/** An IANA name such as `Europe/Berlin`, or minutes east of UTC. */
export type Zone = string | number;

export const MINUTE_MS = 60_000;
export const DAY_MS = 24 * 60 * MINUTE_MS;

/** Every offset from UTC-12 to UTC+14, by quarters of an hour. */
export const ALL_OFFSETS: readonly number[] = Array.from({ length: 105 }, (_, step) => step * 15 - 720);

const formats = new Map<string, Intl.DateTimeFormat>();

function offsetAt(instant: number, zone: Zone): number {
  if (typeof zone === 'number') return zone * MINUTE_MS;
  const format =
    formats.get(zone) ?? new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
  formats.set(zone, format);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(instant)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
}

/** What a clock in the zone shows at an instant, as the UTC time with the same digits. */
export const wallClockAt = (instant: number, zone: Zone): number => instant + offsetAt(instant, zone);

/** The reverse. Where clocks change, it gives the earlier instant. */
export function instantOf(wallClock: number, zone: Zone): number {
  const instants = [-DAY_MS, DAY_MS].map((shift) => wallClock - offsetAt(wallClock + shift, zone));
  const real = instants.filter((instant) => wallClockAt(instant, zone) === wallClock);
  return Math.min(...(real.length > 0 ? real : instants));
}
