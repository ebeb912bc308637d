import type { Reading } from '../read/reading.js';
import { resolveDate } from '../read/resolve-date.js';
import type { Limit } from './limit.js';

/** How many deadlines in one text are compared. */
const MOST_DEADLINES = 64;

export function deadlineIn({ dates }: Reading, now: Date, timeZone = 'UTC'): Limit | undefined {
  const stated = dates.filter(({ deadline }) => deadline);
  const [earliest] = (stated.length > 0 ? stated : dates.filter(({ mayEnd }) => mayEnd))
    .slice(0, MOST_DEADLINES)
    .flatMap((span) => {
      // A day that does not exist still shows that a deadline was meant. The end of today stands in for it.
      const date =
        resolveDate(span, now.getTime(), timeZone) ??
        resolveDate({ ...span, text: 'today', deadline: 'by' }, now.getTime(), timeZone);
      return date && (span.deadline || date.instant > now.getTime()) ? [{ span, instant: date.instant }] : [];
    })
    .sort((a, b) => a.instant - b.instant);
  return (
    earliest && {
      name: 'notAfter',
      value: new Date(earliest.instant).toISOString(),
      parts: [{ pointer: '', span: earliest.span, isOnlyReading: earliest.instant > now.getTime() }],
    }
  );
}
