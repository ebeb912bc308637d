import type { CheckedSource, ClaimedSource } from '#approvals';
import { withoutUndefined, type Decision } from '#hacp';
import { isAtOrUnder, partsOf, placeAt, type Place } from './pointers.js';
import { read, type Reading } from './read/reading.js';
import type { Span } from './read/tokens.js';
import { Statements } from './statements.js';

/** The parts of a Decision that have field sources. */
export type SourcedTerms = Pick<Decision, 'intent' | 'constraints'>;

export interface SourceCheck {
  communication: string;
  terms: SourcedTerms;
  claimed?: readonly ClaimedSource[];
  /** The method of the `INFERRED` sources at a path: who supplied that value. The agent, unless given. */
  guessedBy?: Guesser | ((path: string) => Guesser);
  /** When the words were said, for dates such as "Friday". The present, unless given. */
  now?: Date;
  /** The person's IANA time zone. Without it, a deadline is `ASSERTED` only if the words name their own zone. */
  timeZone?: string;
}
type Guesser = 'agent' | 'extractor';

/** How many occurrences of one quote are tried. */
const MOST_OCCURRENCES = 16;
/** A value with more unclaimed parts than this gets one source for the whole of it. */
const MOST_GAPS = 4;

/**
 * Checks claims about where values come from. A value is `ASSERTED` only if it can be read from its claim's quote, where
 * that stands in the communication. Every constraint and intent parameter gets sources that cover all of it. Claims about
 * anything but the intent and the constraints, or about nothing, are dropped.
 *
 * @example
 * checkSources({
 *   communication: 'order 20 laptops',
 *   terms: { intent: { type: 'purchase', statement: 'Laptops' }, constraints: { maxQuantity: 20 } },
 *   claimed: [{ path: '/constraints/maxQuantity', quote: '20 laptops' }],
 * }); // [{ path: '/constraints/maxQuantity', basis: 'ASSERTED', method: 'quote', location: { start: 6, end: 16 } }]
 */
export function checkSources(check: SourceCheck): CheckedSource[] {
  const { communication, terms, claimed = [], guessedBy = 'agent', now = new Date(), timeZone } = check;
  const reading = read(communication);
  const statements = new Statements(reading, {
    now,
    zone: timeZone === undefined ? undefined : { name: timeZone },
  });
  const guess = (path: string): CheckedSource => ({
    path,
    basis: 'INFERRED',
    method: typeof guessedBy === 'string' ? guessedBy : guessedBy(path),
  });
  const values = valuesOf(terms);

  const sources = new Map<string, CheckedSource>();
  for (const { path: claimedPath, basis, quote, confidence } of claimed) {
    const quoted = occurrencesOf(quote, communication);
    for (const place of placesNamed(claimedPath, terms, values)) {
      const { path } = place;
      // Of two claims about one value, the weaker stands.
      if (sources.get(path)?.basis === 'INFERRED') continue;
      const location = basis === 'INFERRED' ? undefined : quoted.find((span) => statements.has(place, span));
      sources.set(
        path,
        location
          ? { path, basis: 'ASSERTED', method: 'quote', location }
          : withoutUndefined({
              ...guess(path),
              location: quoted[0] && widened(quoted[0], reading),
              confidence,
            }),
      );
    }
  }
  const paths = [...sources.keys()];
  const gaps = values.flatMap((value) => {
    const open = gapsIn(value, paths);
    return open.length > MOST_GAPS ? [value.path] : open;
  });
  return [...sources.values(), ...gaps.map(guess)];
}

/** Each intent parameter and each constraint. */
export const valuesOf = ({ intent, constraints }: SourcedTerms): Place[] => [
  ...partsOf({ path: '/intent/parameters', value: intent.parameters }),
  ...partsOf({ path: '/constraints', value: constraints }),
];

/** A claim about all the constraints is a claim about each, since each is shown on a line of its own. */
function placesNamed(path: string, terms: SourcedTerms, values: Place[]): Place[] {
  if (['/constraints', '/intent', '/intent/parameters'].includes(path))
    return values.filter((value) => isAtOrUnder(value.path, path));
  const place = /^\/(?:intent|constraints)\//.test(path) ? placeAt(terms, path) : undefined;
  return place ? [place] : [];
}

/** The largest parts of a value that none of the paths covers. */
export function gapsIn(place: Place, paths: string[]): string[] {
  const inside = paths.filter((path) => isAtOrUnder(path, place.path));
  if (inside.length === 0) return [place.path];
  return inside.includes(place.path) ? [] : partsOf(place).flatMap((part) => gapsIn(part, inside));
}

function occurrencesOf(quote: string | undefined, text: string): Span[] {
  const spans: Span[] = [];
  if (!quote?.trim()) return spans;
  for (let start = -1; spans.length < MOST_OCCURRENCES && (start = text.indexOf(quote, start + 1)) >= 0;)
    spans.push({ start, end: start + quote.length });
  return spans;
}

/** Takes in any number that a span cuts, so that "3,000" is not shown as the person's words for "13,000". */
function widened(span: Span, { figures }: Reading): Span {
  const cut = figures
    .filter(({ start, end }) => start < span.end && end > span.start)
    .flatMap((figure) => (figure.currency ? [figure, figure.currency] : [figure]));
  return cut.reduce<Span>(
    (wide, { start, end }) => ({ start: Math.min(wide.start, start), end: Math.max(wide.end, end) }),
    span,
  );
}
