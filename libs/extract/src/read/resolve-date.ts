import { casual, GB } from 'chrono-node/en';
import type { DatePhrase } from './dates.js';
import { DAY_MS, instantOf, wallClockAt, type Zone } from './time-zone.js';

export interface ResolvedDate {
  /** The day that it names, as `2027-03-04`. */
  day: string;
  /** The deadline: the time that it names, or else the end of a day. */
  instant: number;
  hasClock: boolean;
  /** False if the words can be read in another way. This is then the earliest reading that is still to come. */
  isCertain: boolean;
  /** Whether the words name their own time zone. */
  hasZone: boolean;
}

/** Periods count from an unknown moment, and people disagree on the rest. */
const VAGUE =
  /^(?:within|in|for) |\b(?:next|week|quarter|midnight|tonight|eod|[bic]st|[ecmp]t)\b|^the \d+\w\w$/i;

/** What a date means to someone in a zone at a moment. Gives nothing for one that does not exist, such as 31 February. */
export function resolveDate(phrase: DatePhrase, now: number, zone: Zone): ResolvedDate | undefined {
  const today = new Date(wallClockAt(now, zone));
  const text = plainly(phrase.text.toLowerCase(), today);
  // Day first and month first. A form that only one of them can read is not ambiguous.
  const readings = [GB, casual].flatMap((parser): ResolvedDate[] => {
    const [result, ...others] = parser.parse(text, { instant: today, timezone: 0 }, { forwardDate: true });
    if (!result) return [];
    const { start } = result;
    const part = (name: Parameters<typeof start.get>[0]) => start.get(name) ?? 0;
    const midnight = Date.UTC(part('year'), part('month') - 1, part('day'));
    const hasClock = start.isCertain('hour');
    const hasZone = hasClock && start.isCertain('timezoneOffset') && !/^(?:within|in|for) /.test(text);
    const hasDay = hasClock || start.isCertain('day') || start.isCertain('weekday');
    const clock = ((part('hour') * 60 + part('minute')) * 60 + part('second')) * 1000 + part('millisecond');
    const endOfDay = (phrase.deadline === 'before' ? 0 : DAY_MS) - 1000;
    const instant = instantOf(
      midnight + (hasClock ? clock : endOfDay),
      hasZone ? part('timezoneOffset') : zone,
    );
    const isWhole = others.length === 0 && result.text.length >= text.replace(/^the /, '').length;
    // On a Friday, "Friday" may be today or a week on.
    const isToday =
      !start.isCertain('day') && start.isCertain('weekday') && part('weekday') === today.getUTCDay();
    const isCertain = isWhole && hasDay && !isToday && !phrase.isRough && !VAGUE.test(phrase.text);
    return [{ day: new Date(midnight).toISOString().slice(0, 10), instant, hasClock, hasZone, isCertain }];
  });
  readings.sort((a, b) => a.instant - b.instant);
  const first = readings.find(({ instant }) => instant > now) ?? readings[0];
  return (
    first && {
      ...first,
      isCertain: readings.every((each) => each.isCertain && each.instant === first.instant),
    }
  );
}

/** Rewrites what chrono-node does not read, or reads more widely than it may have been meant. */
function plainly(text: string, today: Date): string {
  const [year, month] = [today.getUTCFullYear(), today.getUTCMonth()];
  const day = (inMonth: number, date: number) =>
    new Date(Date.UTC(year, inMonth, date)).toISOString().slice(0, 10);
  return text
    .replace(/^eod$|(?:the )?end of (?:the |this )?day/, 'today')
    .replace(/(?:the )?end of (?:the |this )?week|this week/, 'friday')
    .replace(/(?:the )?end of (?:the |this )?month|this month/, day(month + 1, 0))
    .replace(/(?:the )?end of (?:the |this )?quarter/, day(month - (month % 3) + 3, 0))
    .replace(/(?:the )?end of (?:the |this )?year|this year/, day(12, 0))
    .replace(/^the (\d+)\w\w$/, (_, date: string) =>
      day(month + (Number(date) < today.getUTCDate() ? 1 : 0), Number(date)),
    )
    .replace(/(?:next|this) (?=\w+day)|business |working |(?<=^(?:within|in|for) )the next /g, '');
}
