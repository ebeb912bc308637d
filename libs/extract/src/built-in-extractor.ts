import { APPROVAL_LIMITS, type ClaimedSource } from '#approvals';
import { isTotal, quote } from '#hacp';
import type { Extraction, ExtractorInput } from './extractor.js';
import { deadlineIn } from './limits/deadline.js';
import { sumsIn } from './limits/sums.js';
import { placeAt } from './pointers.js';
import { read } from './read/reading.js';
import { wallClockAt } from './read/time-zone.js';
import { Statements } from './statements.js';

export interface BuiltInOptions {
  /** The present, for dates such as "Friday". The clock at each call, unless given. */
  now?: Date | (() => Date);
  /** The person's IANA time zone. Without it, deadlines are read in UTC and are `INFERRED`. */
  timeZone?: string;
  /** The currency to guess where none is written, or where the sign fits several. USD, unless given. */
  currency?: string;
  /** The intent's `type`. `purchase`, unless given. */
  intentType?: string;
  /** With `false`, it limits only each action. That is for receivers that cannot reserve, and so cannot act under a total. */
  totals?: boolean;
}

/** An `Extractor` that answers at once, and needs only the words. */
export interface BuiltInExtractor {
  extract(input: Pick<ExtractorInput, 'communication'> & Partial<ExtractorInput>): Extraction;
}

/**
 * An extractor with no model. It reads English for the three totals, `maxAmount`, `maxQuantity` and `notAfter`. What is
 * ambiguous is `INFERRED`, and takes the narrower reading.
 *
 * @example
 * const { constraints } = builtInExtractor({ currency: 'EUR' }).extract({ communication: 'order 20 laptops, under 30k' });
 * // maxTotalAmount and maxAmount are { currency: 'EUR', value: '30000' }; maxTotalQuantity and maxQuantity are 20
 */
export function builtInExtractor(options: BuiltInOptions = {}): BuiltInExtractor {
  const { now: clock = () => new Date(), timeZone, currency = 'USD', intentType = 'purchase' } = options;
  checkOptions(currency, timeZone);
  return {
    extract({ communication }) {
      const now = typeof clock === 'function' ? clock() : clock;
      const reading = read(communication);
      const limits = [
        ...sumsIn(reading, currency).filter(({ name }) => options.totals !== false || !isTotal(name)),
        deadlineIn(reading, now, timeZone),
      ].filter((limit) => !!limit);
      const constraints = Object.fromEntries(limits.map(({ name, value }) => [name, value]));
      const statements = new Statements(reading, {
        now,
        zone: timeZone === undefined ? undefined : { name: timeZone },
      });
      const fieldSources = limits.flatMap(({ name, parts }) =>
        parts.map(({ pointer, span, isOnlyReading }): ClaimedSource => {
          const path = `/constraints/${name}${pointer}`;
          const place = placeAt({ constraints }, path);
          if (!span || !place) return { path, basis: 'INFERRED' };
          const words = communication.slice(span.start, span.end).slice(0, APPROVAL_LIMITS.labelCharacters);
          return {
            path,
            basis: isOnlyReading && statements.has(place, span) ? 'ASSERTED' : 'INFERRED',
            quote: words,
          };
        }),
      );
      return {
        intent: { type: intentType, statement: communication.trim() },
        constraints,
        fieldSources: [{ path: '/intent/type', basis: 'INFERRED' }, ...fieldSources],
      };
    },
  };
}

function checkOptions(currency: string, timeZone = 'UTC'): void {
  if (!/^[A-Z]{3}$/.test(currency))
    throw new RangeError(`currency: expected a code such as EUR, not ${quote(currency)}`);
  try {
    wallClockAt(0, timeZone);
  } catch (cause) {
    throw new RangeError(`timeZone: expected a name such as Europe/Berlin, not ${quote(timeZone)}`, {
      cause,
    });
  }
}
