import { APPROVAL_LIMITS, type ClaimedSource } from '#approvals';
import { formatAmount, quote } from '#hacp';
import type { Extraction, ExtractorInput } from './extractor.js';
import { placeAt } from './pointers.js';
import type { Figure } from './read/figures.js';
import { ONE } from './read/numerals.js';
import { read, type Reading } from './read/reading.js';
import { resolveDate } from './read/resolve-date.js';
import { wallClockAt } from './read/time-zone.js';
import type { Span } from './read/tokens.js';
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
}

/** An `Extractor` that answers at once, and needs only the words. */
export interface BuiltInExtractor {
  extract(input: Pick<ExtractorInput, 'communication'> & Partial<ExtractorInput>): Extraction;
}

/** A constraint, and for each of its parts the words that it rests on. */
interface Limit {
  name: string;
  value: unknown;
  parts: { pointer: string; span?: Span; isOnlyReading: boolean }[];
}

/**
 * An extractor with no model. It reads English for `maxAmount`, `maxQuantity` and `notAfter`. What is ambiguous is
 * `INFERRED`, and takes the narrower reading.
 *
 * @example
 * const { constraints } = builtInExtractor({ currency: 'EUR' }).extract({ communication: 'order 20 laptops, under 30k' });
 * // { maxAmount: { currency: 'EUR', value: '30000' }, maxQuantity: 20 }
 */
export function builtInExtractor(options: BuiltInOptions = {}): BuiltInExtractor {
  const { now: clock = () => new Date(), timeZone, currency = 'USD', intentType = 'purchase' } = options;
  checkOptions(currency, timeZone);
  return {
    extract({ communication }) {
      const now = typeof clock === 'function' ? clock() : clock;
      const reading = read(communication);
      const limits = [
        amountIn(reading, currency),
        quantityIn(reading),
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

/** The smallest figure. A rate, a least amount, a discount or a denied one is taken only if there would otherwise be no limit. */
function narrowest(figures: Figure[]): { figure: Figure; isOnlyReading: boolean } | undefined {
  const rank = ({ sense, isRate }: Figure) =>
    ['floor', 'denied', 'aside'].includes(sense) ? 2 : isRate ? 1 : 0;
  const [figure] = figures.toSorted((a, b) => rank(a) - rank(b) || Number(a.value - b.value));
  const isSame = (other: Figure) =>
    other.value === figure?.value && other.currency?.codes[0] === figure.currency?.codes[0];
  return figure && { figure, isOnlyReading: figures.every(isSame) };
}

function amountIn({ figures, looseCurrencies }: Reading, usual: string): Limit | undefined {
  const money = figures.filter(
    ({ kind, sense }) => kind === 'money' || (kind === 'bare' && sense !== 'plain'),
  );
  // Failing those, a number that may be a limit is better put to the person than left out.
  const found = narrowest(money) ?? narrowest(figures.filter(({ kind }) => kind === 'bare'));
  if (!found) return undefined;
  const { figure } = found;
  const sign = figure.currency ?? looseCurrencies[0];
  const currency = !sign || sign.codes.includes(usual) ? usual : sign.codes[0];
  const spans = [figure, figure.currency ?? figure];
  const span = {
    start: Math.min(...spans.map(({ start }) => start)),
    end: Math.max(...spans.map(({ end }) => end)),
  };
  return {
    name: 'maxAmount',
    value: { currency, value: formatAmount(figure.value).replace(/\.00$/, '') },
    parts: [
      { pointer: '/value', span, isOnlyReading: found.isOnlyReading && money.length > 0 },
      { pointer: '/currency', span: figure.currency ? span : sign, isOnlyReading: found.isOnlyReading },
    ],
  };
}

function quantityIn({ figures }: Reading): Limit | undefined {
  const found = narrowest(figures.filter(({ kind }) => kind === 'count'));
  if (!found) return undefined;
  const { figure, isOnlyReading } = found;
  const value = Math.min(Number(figure.value / ONE), Number.MAX_SAFE_INTEGER);
  return { name: 'maxQuantity', value, parts: [{ pointer: '', span: figure, isOnlyReading }] };
}

/** How many deadlines in one text are compared. */
const MOST_DEADLINES = 64;

function deadlineIn({ dates }: Reading, now: Date, timeZone = 'UTC'): Limit | undefined {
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
