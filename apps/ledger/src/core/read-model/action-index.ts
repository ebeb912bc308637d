import { Groups } from '#rules';
import { run, selectIn, slices } from '#sql';
import type { LookupKey, ReadModels, ReadModelTables } from '#storage';
import { FIELDS, SEARCH } from './fields.js';
import { keyFromText, keyText } from './lookup-key.js';
import { checkpointOf, readCheckpoints } from './progress.js';
import { partsOf } from './range.js';

export type ActionField = 'digest' | 'action' | 'nonce' | 'ref' | 'signer';

const ROWS_AT_ONCE = 2048;
/** The search projection has to get this far ahead of the entries in memory before they are read anew. */
const MAX_OVERLAP = 32_768;

const noTerms = (): Record<ActionField, Groups<string, number>> => ({
  digest: new Groups(),
  action: new Groups(),
  nonce: new Groups(),
  ref: new Groups(),
  signer: new Groups(),
});

/**
 * Finds the entries of actions without waiting for the search projection, which follows the log in bulk. It keeps the
 * terms of those that are not indexed yet in memory.
 */
export class ActionIndex {
  /** The entries from `start` and before `end` are in `recent`, and the earlier ones in the search projection. */
  private start = 0;
  private end = 0;
  private recent = noTerms();

  constructor(
    private readonly db: ReadModels,
    private readonly pause: () => Promise<void>,
  ) {}

  /** Takes in the log up to a size that the core projection holds. */
  async extendTo(size: number): Promise<void> {
    const indexed = Math.min(size, checkpointOf(await readCheckpoints(this.db), SEARCH));
    if (indexed >= this.end || indexed - this.start > MAX_OVERLAP)
      [this.start, this.end, this.recent] = [indexed, indexed, noTerms()];
    const text = `select idx, case when nonce is not null then digest end as digest, action, nonce, ref, signer from entries
      where idx >= $1 and idx < $2 and (nonce is not null or action is not null) order by idx`;
    for (const { start, end } of partsOf({ start: this.end, end: size }, ROWS_AT_ONCE / 4)) {
      for (const row of (
        await run<Pick<ReadModelTables['entries'], 'idx' | ActionField>>(this.db, text, start, end)
      ).rows)
        for (const field in this.recent) {
          const term = row[field as ActionField];
          if (term) this.recent[field as ActionField].add(keyText(term), row.idx);
        }
      this.end = end;
      await this.pause();
    }
  }

  /**
   * For each term, in the form that `keyText` gives, the entries that have it, in log order. Every entry of an action
   * is among them, and other kinds may be.
   */
  async find(field: ActionField, terms: readonly string[]): Promise<Groups<string, number>> {
    const found = new Groups<string, number>();
    const wanted = `from terms where idx < $1 and field = ${FIELDS[field]}`;
    for (const some of slices(terms, 256)) {
      const text = (list: string) => `select term, idx ${wanted} and term in ${list} limit ${ROWS_AT_ONCE}`;
      const rows = await selectIn<{ term: LookupKey; idx: number }>(this.db, text, some.map(keyFromText), [
        this.start,
      ]);
      if (rows.length < ROWS_AT_ONCE)
        for (const { term, idx } of rows.sort((a, b) => a.idx - b.idx)) found.add(keyText(term), idx);
      else for (const term of some) found.set(term, await this.readInPages(wanted, term));
      for (const term of some) for (const index of this.recent[field].of(term)) found.add(term, index);
      await this.pause();
    }
    return found;
  }

  /** One term may have millions of entries, and a single query for those would hold up every request. */
  private async readInPages(wanted: string, term: string): Promise<number[]> {
    const text = `select idx ${wanted} and term = $2 and idx > $3 order by idx limit ${ROWS_AT_ONCE}`;
    for (const indexes: number[] = []; ; await this.pause()) {
      const { rows } = await run<{ idx: number }>(
        this.db,
        text,
        this.start,
        keyFromText(term),
        indexes.at(-1) ?? -1,
      );
      for (const { idx } of rows) indexes.push(idx);
      if (rows.length < ROWS_AT_ONCE) return indexes;
    }
  }
}
