import { z } from 'zod';
import { parseAs, quote, Refusal } from '#hacp';

const DATE = /^\d{4}-\d\d-\d\d$/;
const WITHOUT_ZONE = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?$/;

/** A date is its midnight, and a time with no zone is in UTC, which is how a form gives it. */
function withZone(time: string): string {
  if (DATE.test(time)) return `${time}T00:00:00Z`;
  return WITHOUT_ZONE.test(time) ? `${time.length === 16 ? `${time}:00` : time}Z` : time;
}

/** Reads a page's parameters. One that is ignored would widen the selection unnoticed, so each fault is refused by name. */
export function parseFilters<S extends z.ZodObject>(schema: S, params: URLSearchParams): z.infer<S> {
  const given: Record<string, string> = {};
  for (const [name, value] of params) {
    if (!Object.hasOwn(schema.shape, name))
      throw refused(
        `${quote(name)} is not a filter of this page, which has ${Object.keys(schema.shape).join(', ') || 'none'}`,
      );
    if (params.getAll(name).length > 1) throw refused(`the filter ${quote(name)} is given more than once`);
    if (value === '') continue;
    const isTime = name === 'from' || name === 'to';
    given[name] = isTime ? withZone(value) : value;
    if (isTime && !z.iso.datetime({ offset: true }).safeParse(given[name]).success)
      throw refused(
        `the filter ${quote(name)} needs a date, such as 2026-10-01 or 2026-10-01T09:30, not ${quote(value)}`,
      );
  }
  if (Date.parse(given.from ?? '') >= Date.parse(given.to ?? ''))
    throw refused('the filter "from" must be earlier than "to"');
  try {
    return parseAs(schema, given, 'BAD_QUERY') as z.infer<S>;
  } catch (error) {
    throw refused(`the filter ${(error as Error).message}`);
  }
}

const refused = (why: string): Refusal => new Refusal('BAD_QUERY', why);
