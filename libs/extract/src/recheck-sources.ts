import type { CheckedSource } from '#approvals';
import { gapsIn, valuesOf, type SourcedTerms } from './check-sources.js';
import { isAtOrUnder, placeAt } from './pointers.js';
import { read } from './read/reading.js';
import { Statements } from './statements.js';

export interface SourceRecheck {
  communication: string;
  terms: SourcedTerms;
  fieldSources: readonly CheckedSource[];
  /** When the proposal was made. Without it, a date with no year cannot be checked, and counts as not stated. */
  now?: Date;
  /** The person's IANA time zone. Without it, a deadline passes if it is right in any zone. */
  timeZone?: string;
}

/**
 * Checks a service's field sources again, from their locations alone. It gives the paths that are shown as said but that
 * the words do not state: none, for what `checkSources` gave. Values that the person typed have no words to check.
 *
 * @example
 * const unsupported = unsupportedSources({ ...confirmation, now: new Date(item.createdAt) });
 * if (unsupported.length > 0) console.warn(`The words do not say ${unsupported.join(', ')}`);
 */
export function unsupportedSources({
  communication,
  terms,
  fieldSources,
  now,
  timeZone,
}: SourceRecheck): string[] {
  const zone = timeZone === undefined ? 'any' : { name: timeZone };
  const statements = new Statements(read(communication), { now, zone });
  const unstated = fieldSources.filter(({ path, basis, method, location }) => {
    if (basis !== 'ASSERTED' || method === 'person') return false;
    const place = placeAt(terms, path);
    return !(place && location && location.end <= communication.length && statements.has(place, location));
  });
  // A source for one part makes the whole value look said, if the other parts have none.
  const partlyCovered = valuesOf(terms).filter((value) => {
    const own = fieldSources.filter(({ path }) => isAtOrUnder(path, value.path));
    const paths = own.map(({ path }) => path);
    return (
      own.length > 0 && own.every(({ basis }) => basis === 'ASSERTED') && gapsIn(value, paths).length > 0
    );
  });
  return [...new Set([...unstated, ...partlyCovered].map(({ path }) => path))];
}
