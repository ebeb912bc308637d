const DAY_MS = 86_400_000;
const MAX_LENGTH = 200;

const ZONE = /T[\d:.]+(Z|[+-]\d\d:\d\d)/;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;
const DURATION = /^P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$/;

/** The first and the last millisecond that a text can mean. */
type Span = [start: number, end: number];

/**
 * Whether `limit` is an ISO 8601 interval, such as the specification's `departureWindow`, and `value` a time, a date
 * or an interval that lies in it. HACP gives such a text no meaning, but a receiver's own evaluator may.
 *
 * @example
 * isInInterval('2027-01-04T23:00:00-08:00', '2027-01-01T00:00:00Z/2027-01-05T00:00:00Z'); // false
 */
export function isInInterval(value: unknown, limit: unknown): boolean {
  if (typeof value !== 'string' || typeof limit !== 'string') return false;
  if (value.length > MAX_LENGTH || limit.length > MAX_LENGTH) return false;
  // A date, or a time with no zone, is read in the zone that the other texts give.
  const zone = ZONE.exec(`${limit} ${value}`)?.[1] ?? 'Z';
  const bounds = intervalOf(limit, zone);
  if (!bounds) return false;
  const moment = momentOf(value, zone);
  if (moment) return moment[1] >= bounds[0] && moment[0] <= bounds[1];
  const inner = intervalOf(value, zone);
  return inner !== undefined && inner[0] >= bounds[0] && inner[1] <= bounds[1];
}

/** At least one end is a date or a time. The other may be a duration, or `..` for an open end. */
function intervalOf(text: string, zone: string): Span | undefined {
  const [from = '', to = '', more] = text.split('/', 3);
  if (more !== undefined) return undefined;
  const [start, end] = [momentOf(from, zone), momentOf(to, zone)];
  const first = start?.[0] ?? (end && shifted(end[0], from, -1));
  const last = end?.[1] ?? (start && shifted(start[0], to, 1));
  return first === undefined || last === undefined ? undefined : [first, last];
}

function momentOf(text: string, defaultZone: string): Span | undefined {
  const [, date, time, zone = defaultZone] = MOMENT.exec(text) ?? [];
  const start = date === undefined ? NaN : Date.parse(`${date}${time ?? 'T00:00'}${zone}`);
  return Number.isNaN(start) ? undefined : [start, time ? start : start + DAY_MS - 1];
}

function shifted(time: number, duration: string, direction: 1 | -1): number | undefined {
  if (duration === '..') return direction * Infinity;
  const parts = DURATION.exec(duration)?.slice(1);
  if (!parts) return undefined;
  const [years = 0, months = 0, weeks = 0, days = 0, hours = 0, minutes = 0, seconds = 0] = parts.map(
    (part = '0') => direction * Number(part),
  );
  const date = new Date(time);
  date.setUTCMonth(date.getUTCMonth() + 12 * years + months);
  return date.getTime() + (7 * weeks + days) * DAY_MS + ((hours * 60 + minutes) * 60 + seconds) * 1000;
}
