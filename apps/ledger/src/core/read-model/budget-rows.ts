import { EXTENSION_TYPES } from '#hacp';
import type { BudgetFacts, FactName } from '#kinds';
import { unique } from '#rules';
import { isSqlite, padded, run, slices } from '#sql';
import type { LookupKey, ReadModels, ReadModelTables } from '#storage';
import { readModelsDamaged, readModelsReplaced } from '../format/damage.js';
import { keyFromText, keyText, lookupKey, lookupText } from './lookup-key.js';

export type BudgetRow = ReadModelTables['budget_facts'];

/** The name of a row that each batch with an extension record writes, at the index of its last one. */
export const BUDGET_MARKER = lookupKey('last extension record');
const NAMES_AT_ONCE = 2048;

/** The rows for what a batch has changed. A sum that many of its reservations add to is written once. */
export const budgetRowsOf = (facts: BudgetFacts, lastExtension?: number): BudgetRow[] =>
  lastExtension === undefined
    ? []
    : [
        ...facts.takeChanges().map(({ name, index, value }) => ({
          idx: index,
          name: lookupKey(name),
          fact: JSON.stringify(value),
        })),
        { idx: lastExtension, name: BUDGET_MARKER, fact: '' },
      ];

/** Loads the values that these names had after `size` entries, which must be the end of a batch. */
export async function loadBudgetFacts(
  db: ReadModels,
  size: number,
  names: readonly FactName[],
  facts: BudgetFacts,
): Promise<void> {
  for (const some of slices(
    unique(names).filter((name) => !facts.has(name)),
    NAMES_AT_ONCE,
  )) {
    const keys = some.map(lookupText);
    const stored = await readLatest(db, size, keys);
    for (const [i, name] of some.entries()) {
      const fact = stored.get(keys[i] ?? '');
      facts.load(name, fact === undefined ? undefined : JSON.parse(fact));
    }
  }
}

const latest = (column: string, name: string, size: string): string =>
  `(select ${column} from budget_facts where name = ${name} and idx < ${size} order by idx desc limit 1)`;

/**
 * A missing row would look like room. So the same statement checks that the table reaches the last extension record
 * in `entries`, which it does not once it has been emptied, or restored by itself.
 */
const CHECK = `select null as name, null as fact, size as projected, ${latest('idx', '$1', '$2')} as marked,
  (select idx from entries where kind in (${EXTENSION_TYPES.map((type) => `'${type}'`).join(', ')}) and idx < $3
    order by idx desc limit 1) as logged from progress`;

interface LatestRow {
  name: LookupKey | null;
  fact: string | null;
  projected: number;
  marked: number | null;
  logged: number | null;
}

async function readLatest(
  db: ReadModels,
  size: number,
  keys: readonly string[],
): Promise<Map<string, string>> {
  const names = keys.map(keyFromText);
  const parameters = isSqlite(db) ? padded(names) : [names];
  const wanted = isSqlite(db)
    ? `(values ${parameters.map((_, i) => `($${i + 5})`).join()})`
    : 'unnest($5::bytea[]) as wanted (column1)';
  const text = `${CHECK} union all select column1, ${latest('fact', 'column1', '$4')}, null, null, null from ${wanted}`;
  const { rows } = await run<LatestRow>(db, text, BUDGET_MARKER, size, size, size, ...parameters);

  const check = rows.find(({ name }) => name === null);
  if (!check || check.projected < size) throw readModelsReplaced();
  if (check.marked !== check.logged) throw readModelsDamaged('lack rows of the table budget_facts');
  return new Map(rows.flatMap(({ name, fact }) => (name && fact !== null ? [[keyText(name), fact]] : [])));
}
