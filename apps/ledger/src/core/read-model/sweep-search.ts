import { isSqlite, placeholders, run } from '#sql';
import type { ReadModels } from '#storage';
import { FIELDS, type Field } from './fields.js';

/** Entries that stay, and the fields of the search projection that they had through an entry that is erased. */
export interface StaleTerms {
  fields: Field[];
  indexes: number[];
}

/** The fields that an erased entry's own row still gives. */
export const KEPT_FIELDS: readonly number[] = [FIELDS.digest, FIELDS.id, FIELDS.kind];

const isErased = (column: string) =>
  `(select erasure from entries where entries.idx = ${column}) is not null`;

/**
 * Takes the erased entries out of the search projection. No index leads from an entry to its terms, since every write
 * would pay for one. So it reads through all of them, a little at a time.
 */
export async function sweepSearch(
  db: ReadModels,
  stale: readonly StaleTerms[],
  pause: () => Promise<void>,
): Promise<void> {
  const staleIn = (field: Field) =>
    stale.flatMap(({ fields, indexes }) => (fields.includes(field) ? indexes : []));
  const terms = [`field not in (${KEPT_FIELDS.join()}) and ${isErased('terms.idx')}`];
  for (const field of new Set(stale.flatMap(({ fields }) => fields)))
    terms.push(`field = ${FIELDS[field]} and +idx in (${staleIn(field).join()})`);
  await sweep(db, 'terms', { term: Buffer.alloc(0), field: 0, idx: 0 }, terms, pause);

  // An alias is to a Receipt what `envelopeRef` is to an extension record.
  const aliases = [isErased('aliases.receipt'), `+receipt in (${[-1, ...staleIn('envelopeRef')].join()})`];
  await sweep(db, 'aliases', { receipt: 0 }, aliases, pause);
}

/** Deletes the rows that meet any of the conditions. `first` has the table's key, with its least values. */
async function sweep(
  db: ReadModels,
  table: string,
  first: Record<string, unknown>,
  conditions: string[],
  pause: () => Promise<void>,
): Promise<void> {
  const columns = Object.keys(first);
  const key = columns.join();
  const from = `(${key}) >= ${placeholders(0, columns.length)}`;
  const before = `and (${key}) < ${placeholders(columns.length, columns.length)}`;
  const next = `select ${key} from ${table} where ${from} order by ${key} limit 1 offset ${isSqlite(db) ? 1024 : 16_384}`;
  const valuesOf = (row?: Record<string, unknown>) => (row ? columns.map((column) => row[column]) : []);
  for (let start: typeof first | undefined = first; start; await pause()) {
    const [end]: (typeof first)[] = (await run<typeof first>(db, next, ...valuesOf(start))).rows;
    const text = `delete from ${table} where ${from} ${end ? before : ''} and (${conditions.join(' or ')})`;
    await run(db, text, ...valuesOf(start), ...valuesOf(end));
    start = end;
  }
}
