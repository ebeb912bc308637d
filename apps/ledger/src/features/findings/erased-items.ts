import { unique } from '#rules';
import type { Snapshot } from '../../core/index.js';
import { findingIdOf, toldOf, type ParsedRow, type StoredFinding } from './stored-finding.js';

/** The entries from which an item's text is made. */
export const sourcesOf = (row: ParsedRow): number[] => [row.index, ...row.finding.chain, ...toldOf(row)];

/** A finding with nothing that a record said. The log indexes stay, and the hashes by which filters find it. */
export const withoutText = <F extends Omit<StoredFinding, 'state' | 'changedAt'>>(finding: F): F => ({
  ...finding,
  recordId: '',
  related: [],
  message: 'The records that this finding rested on are erased.',
  about: {},
  claimed: finding.recorded,
});

/** An item as it is kept once one of its sources is erased. It is served no more, unless it is the one that says so. */
export function redacted(row: ParsedRow, origin: string): ParsedRow {
  const { variant, erasure } = row.finding;
  const id = findingIdOf(row, origin);
  const finding: StoredFinding = {
    ...withoutText(row.finding),
    id,
    // A variant that is not a count is another record's id.
    variant: variant === undefined || /^\d{1,2}$/.test(variant) ? variant : id,
    isHidden: erasure === undefined || undefined,
  };
  return { ...row, finding, item: JSON.stringify(finding) };
}

/** Those of these items that may be served. The judge redacts items only when it reaches their erasure, which may be later. */
export async function servable(rows: readonly ParsedRow[], snapshot: Snapshot): Promise<ParsedRow[]> {
  const shown = rows.filter(({ finding }) => !finding.isHidden);
  if (snapshot.erasures.last === 0) return shown;
  const sources = (row: ParsedRow) => (row.finding.erasure === undefined ? sourcesOf(row) : []);
  const erased = await erasedAmong(shown.flatMap(sources), snapshot);
  return shown.filter((row) => !sources(row).some((index) => erased.has(index)));
}

export async function erasedAmong(indexes: readonly number[], { facts }: Snapshot): Promise<Set<number>> {
  const rows = await facts.entries(unique(indexes));
  return new Set(rows.flatMap(({ idx, erasure }) => (erasure === null ? [] : idx)));
}
