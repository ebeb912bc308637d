import { sql } from 'kysely';
import { run, selectIn, slices } from '#sql';
import type { ReadModels, ReadModelTables } from '#storage';
import { readModelsDamaged } from '../format/damage.js';
import {
  ANY_SOURCE,
  comparePlaces,
  laneOf,
  placeBytes,
  placeOf,
  rowOfStored,
  type FindingRow,
  type Place,
} from './finding-rows.js';
import { keyFromText, keyText, lookupKey } from './lookup-key.js';

/** `generation` and `core` are the core projection's, read in the same statement. */
export type FindingsProgress = Omit<ReadModelTables['findings_progress'], 'writer'> & {
  generation: string;
  core: number;
};

export interface FindingScan {
  /** An item must be filed under one of these. */
  terms: readonly string[];
  isViolation?: boolean;
  onlyOpen: boolean;
  /** Both are exclusive. */
  after: Place;
  before: Place;
  order: 'asc' | 'desc';
  limit: number;
}

/** Reads the findings. Rows past `progress().size` belong to a batch that is still being judged. */
export class FindingIndex {
  constructor(private readonly db: ReadModels) {}

  async progress(): Promise<FindingsProgress> {
    const text =
      'select generation, progress.size as core, findings_progress.size, changed, counts from findings_progress, progress';
    const [row] = (await run<FindingsProgress>(this.db, text)).rows;
    if (!row) throw readModelsDamaged('lack the progress of the findings');
    return row;
  }

  /** The first items of a scan, in its order. If there may be more, they come after `last`. */
  async scan({
    terms,
    isViolation,
    onlyOpen,
    after,
    before,
    order,
    limit,
  }: FindingScan): Promise<{ rows: FindingRow[]; last?: Place }> {
    const severities = isViolation === undefined ? [true, false] : [isViolation];
    const lanes = severities.flatMap((each) =>
      (onlyOpen ? [true] : [true, false]).map((isOpen) => laneOf(each, isOpen)),
    );
    const direction = sql.raw(order);
    const found = new Map<string, Uint8Array>();
    // All lanes of a term are read in one statement, since an item may move from one to another at any time.
    for (const some of slices(terms, 16)) {
      const parts = some.flatMap((term) =>
        lanes.map(
          (
            lane,
          ) => sql`select place from (select place from finding_terms where term = ${keyFromText(term)} and lane = ${sql.lit(lane)}
            and place > ${placeBytes(after)} and place < ${placeBytes(before)} order by place ${direction} limit ${limit}) part`,
        ),
      );
      const { rows } = await sql<{
        place: Uint8Array;
      }>`${sql.join(parts, sql` union `)} order by place ${direction} limit ${limit}`.execute(this.db);
      for (const { place } of rows) found.set(keyText(place), place);
    }
    const sign = order === 'asc' ? 1 : -1;
    const places = [...found.values()].sort((a, b) => sign * Buffer.compare(a, b)).slice(0, limit);
    const rows = await this.select('place', places);
    const last = places[limit - 1];
    return { rows: sign > 0 ? rows : rows.reverse(), last: last && placeOf(last) };
  }

  /** Every item about these entries, in order. */
  about(indexes: readonly number[]): Promise<FindingRow[]> {
    return this.select('idx', indexes);
  }

  totals(indexes: readonly number[]): Promise<ReadModelTables['totals'][]> {
    return selectIn(this.db, (list) => `select idx, total from totals where idx in ${list}`, indexes);
  }

  budgets(indexes: readonly number[]): Promise<ReadModelTables['budgets'][]> {
    return selectIn(this.db, (list) => `select idx, state from budgets where idx in ${list}`, indexes);
  }

  /** The row at an index, and a page of those before it. */
  async budgetsUpTo(index: number): Promise<ReadModelTables['budgets'][]> {
    const text = 'select idx, state from budgets where idx <= $1 order by idx desc limit 64';
    return (await run<ReadModelTables['budgets']>(this.db, text, index)).rows;
  }

  /** The Decisions whose findings depend on one of these Co-Op sessions or interactions. */
  async citing(names: readonly string[]): Promise<number[]> {
    const text = (list: string) => `select idx from citations where name in ${list}`;
    return (await selectIn<{ idx: number }>(this.db, text, names.map(lookupKey))).map(({ idx }) => idx);
  }

  /** The entries whose findings or totals may rest on one of these, which is not in their own chain. */
  async dependentsOf(indexes: readonly number[], pause: () => Promise<void>): Promise<number[]> {
    const found = new Set<number>();
    const text = (list: string) => `select idx from finding_sources where source in ${list}`;
    for (const some of slices([ANY_SOURCE, ...indexes], 512)) {
      for (const { idx } of await selectIn<{ idx: number }>(this.db, text, some)) found.add(idx);
      await pause();
    }
    return [...found];
  }

  /** Some of the entries that an earlier release judged, and whose sources are not noted yet. */
  async withoutSources(limit: number): Promise<number[]> {
    const text = 'select idx from finding_sources where source = $1 order by idx limit $2';
    return (await run<{ idx: number }>(this.db, text, ANY_SOURCE, limit)).rows.map(({ idx }) => idx);
  }

  /** The item at each of these places that has one. */
  at(places: readonly Place[]): Promise<FindingRow[]> {
    return this.select('place', places.map(placeBytes));
  }

  private async select(column: 'place' | 'idx', values: readonly unknown[]): Promise<FindingRow[]> {
    const text = (list: string) => `select * from findings where ${column} in ${list}`;
    return (await selectIn<ReadModelTables['findings']>(this.db, text, values))
      .map(rowOfStored)
      .sort(comparePlaces);
  }
}
