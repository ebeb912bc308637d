import { groupBy } from '#rules';
import { padded, placeholders, run } from '#sql';
import type { LookupKey, ReadModels } from '#storage';
import { readModelsDamaged } from '../format/damage.js';
import { FIELDS, SEARCH } from './fields.js';
import type { Checkpoints } from './progress.js';
import type { FactRow } from './row-types.js';

/** What nearly every batch must look up before it is decided. */
export interface AdmissionQuery {
  digests: readonly LookupKey[];
  links: readonly LookupKey[];
  keys: readonly LookupKey[];
  sessions: readonly LookupKey[];
}

export interface AdmissionRow extends FactRow {
  /** The digest or the session that was found. */
  name: LookupKey;
}

export type AdmissionRows = Record<keyof AdmissionQuery, AdmissionRow[]> & { checkpoints: Checkpoints };

const SELECTS: Record<keyof AdmissionQuery, string> = {
  digests: `idx, term, null from terms where field = ${FIELDS.digest} and term`,
  links: 'idx, null, fact from links where id',
  keys: 'idx, null, fact from keys where id',
  sessions: "idx, id, null from entries where kind = 'coop-erasure' and id",
};

const CHECKPOINTS = `select 'core' as source, size as idx, cast(null as bytea) as name, generation as fact from progress
  union all select 'erasure', erasure, null, null from progress
  union all select 'search', size, null, null from projections where name = '${SEARCH}'`;

/**
 * Looks it all up in one statement. That saves round trips, and it reads the checkpoints at the same
 * moment as the rows. A digest is sure to be found only as far as the search projection's checkpoint.
 */
export async function readForAdmission(
  db: ReadModels,
  size: number,
  query: AdmissionQuery,
): Promise<AdmissionRows> {
  let [text, parameters]: [string, unknown[]] = [CHECKPOINTS, []];
  for (const source of Object.keys(SELECTS) as (keyof AdmissionQuery)[]) {
    if (query[source].length === 0) continue;
    const values = padded(query[source]);
    text += ` union all select '${source}', ${SELECTS[source]} in ${placeholders(parameters.length, values.length)}`;
    parameters = parameters.concat(values);
  }
  const { rows } = await run<AdmissionRow & { source: string }>(db, text, ...parameters);
  const found = groupBy(rows, ({ source }) => source);
  const [[core], [erasure], [search]] = [found.of('core'), found.of('erasure'), found.of('search')];
  if (!core || !erasure || !search) throw readModelsDamaged('are damaged');
  const rowsOf = (source: keyof AdmissionQuery) => found.of(source).filter(({ idx }) => idx < size);
  return {
    checkpoints: {
      generation: core.fact,
      core: core.idx,
      erasure: erasure.idx,
      others: new Map([[SEARCH, search.idx]]),
    },
    digests: rowsOf('digests'),
    links: rowsOf('links'),
    keys: rowsOf('keys'),
    sessions: rowsOf('sessions'),
  };
}
