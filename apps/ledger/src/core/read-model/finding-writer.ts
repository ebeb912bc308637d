import { randomUUID } from 'node:crypto';
import { insertAll, isSqlite, run, selectIn, slices } from '#sql';
import type { ReadModels, ReadModelTables } from '#storage';
import { readModelsReplaced } from '../format/damage.js';
import {
  ANY_SOURCE,
  laneOf,
  placeAfter,
  placeBytes,
  rowOfStored,
  storedRowOf,
  type FindingRow,
} from './finding-rows.js';
import { keyFromText, lookupKey } from './lookup-key.js';

const ROWS_AT_ONCE = 128;

export interface FindingWrites {
  added: { row: FindingRow; isOpen: boolean }[];
  /** Stored items that were open, and are followed by another now. */
  closed: FindingRow[];
  citations: { name: string; index: number }[];
  sources: ReadModelTables['finding_sources'][];
}

const NOTHING: FindingWrites = { added: [], closed: [], citations: [], sources: [] };

/** What must be stored together with the progress, since doing it twice, or without the rest, would be wrong. */
export interface FindingCommit extends Omit<ReadModelTables['findings_progress'], 'writer'> {
  totals: ReadModelTables['totals'][];
  budgets: ReadModelTables['budgets'][];
  /** Closed items that a later one replaces altogether. */
  deleted: FindingRow[];
}

/** Writes the findings. Each transaction checks a fencing token, so a replica that lost its lease unawares writes nothing. */
export class FindingWriter {
  private readonly token = randomUUID();

  constructor(
    private readonly db: ReadModels,
    private readonly pause: () => Promise<void>,
  ) {}

  /**
   * Becomes the only writer, and removes the items that the last one wrote and did not commit. Those may have closed
   * earlier items, so `openBefore` is asked which items about their entries were open at the committed size.
   */
  async claim(openBefore: (indexes: number[], size: number) => Promise<FindingRow[]>): Promise<void> {
    await run(this.db, 'update findings_progress set writer = $1', this.token);
    const {
      rows: [{ size } = { size: 0 }],
    } = await run<{ size: number }>(this.db, 'select size from findings_progress');
    const text = `select * from findings where place > $1 order by place limit ${ROWS_AT_ONCE}`;
    for (; ; await this.pause()) {
      const { rows } = await run<ReadModelTables['findings']>(this.db, text, placeBytes(placeAfter(size)));
      if (rows.length === 0) return;
      const reopened = await openBefore([...new Set(rows.map(({ idx }) => idx))], size);
      await this.fenced(async (tx) => {
        await deleteRows(tx, rows.map(rowOfStored), [true, false]);
        await deleteTerms(tx, reopened, false);
        const terms = reopened.flatMap((row) => termRowsOf(row, true));
        await insertAll(tx, 'finding_terms', terms, 'on conflict do nothing');
      });
    }
  }

  /** Notes the sources of some entries that an earlier release judged. */
  noteSources(indexes: readonly number[], sources: FindingWrites['sources']): Promise<void> {
    return this.fenced(async (tx) => {
      await insertAll(tx, 'finding_sources', sources, 'on conflict do nothing');
      const text = (list: string) => `delete from finding_sources where source = $1 and idx in ${list}`;
      await selectIn(tx, text, indexes, [ANY_SOURCE]);
    });
  }

  /** Replaces the content of stored items. */
  async overwrite(rows: readonly FindingRow[]): Promise<void> {
    for (const some of slices(rows, ROWS_AT_ONCE)) {
      const stored = some.map(storedRowOf);
      await this.fenced((tx) =>
        insertAll(tx, 'findings', stored, 'on conflict (place) do update set item = excluded.item'),
      );
      await this.pause();
    }
  }

  /** Deletes the sums and citations of erased entries. */
  forget(indexes: readonly number[]): Promise<void> {
    return this.fenced(async (tx) => {
      for (const table of ['totals', 'budgets', 'citations'])
        await selectIn(tx, (list) => `delete from ${table} where idx in ${list}`, indexes);
    });
  }

  /**
   * Writes in short transactions, of which the last holds the commit. A crash before that leaves items past the
   * progress, which `claim` removes.
   */
  async write({ added, closed, citations, sources }: FindingWrites, commit?: FindingCommit): Promise<void> {
    // An open finding is closed only once the item that follows it is there, so that it never seems to be gone.
    const parts: FindingWrites[] = [
      ...[...slices(added, ROWS_AT_ONCE)].map((some) => ({ ...NOTHING, added: some })),
      ...[...slices(closed, ROWS_AT_ONCE)].map((some) => ({ ...NOTHING, closed: some })),
    ];
    const last = parts.pop() ?? NOTHING;
    for (const part of parts) {
      await this.writePart(part);
      await this.pause();
    }
    await this.writePart({ ...last, citations, sources }, commit);
  }

  private writePart(
    { added, closed, citations, sources }: FindingWrites,
    commit?: FindingCommit,
  ): Promise<void> {
    return this.fenced(async (tx) => {
      await insertAll(
        tx,
        'findings',
        added.map(({ row }) => storedRowOf(row)),
      );
      await deleteTerms(tx, closed, true);
      const terms = [
        ...added.flatMap(({ row, isOpen }) => termRowsOf(row, isOpen)),
        ...closed.flatMap((row) => termRowsOf(row, false)),
      ];
      await insertAll(tx, 'finding_terms', terms, 'on conflict do nothing');
      const cited = citations.map(({ name, index }) => ({ name: lookupKey(name), idx: index }));
      await insertAll(tx, 'citations', cited, 'on conflict do nothing');
      await insertAll(tx, 'finding_sources', sources, 'on conflict do nothing');
      if (!commit) return;
      await deleteRows(tx, commit.deleted, [false]);
      await insertAll(tx, 'totals', commit.totals, 'on conflict (idx) do update set total = excluded.total');
      await insertAll(
        tx,
        'budgets',
        commit.budgets,
        'on conflict (idx) do update set state = excluded.state',
      );
      await run(
        tx,
        'update findings_progress set size = $1, changed = $2, counts = $3',
        commit.size,
        commit.changed,
        commit.counts,
      );
    });
  }

  private fenced(work: (tx: ReadModels) => Promise<void>): Promise<void> {
    return this.db.transaction().execute(async (tx) => {
      const lock = 'update findings_progress set size = size where writer = $1';
      if (!(await run(tx, lock, this.token)).numAffectedRows) throw readModelsReplaced();
      await work(tx);
    });
  }
}

async function deleteRows(tx: ReadModels, rows: readonly FindingRow[], lanesOpen: boolean[]): Promise<void> {
  for (const isOpen of lanesOpen) await deleteTerms(tx, rows, isOpen);
  await selectIn(tx, (list) => `delete from findings where place in ${list}`, rows.map(placeBytes));
}

function termRowsOf(row: FindingRow, isOpen: boolean): ReadModelTables['finding_terms'][] {
  const [lane, place] = [laneOf(row.isViolation, isOpen), placeBytes(row)];
  return row.terms.map((term) => ({ term: keyFromText(term), lane, place }));
}

/** Each row is looked up by its whole key. Given a list of places, Postgres may read all of a term's rows instead. */
async function deleteTerms(tx: ReadModels, rows: readonly FindingRow[], isOpen: boolean): Promise<void> {
  const keys = rows.flatMap((row) => termRowsOf(row, isOpen));
  if (isSqlite(tx)) {
    for (const { term, lane, place } of keys)
      await run(
        tx,
        'delete from finding_terms where term = $1 and lane = $2 and place = $3',
        term,
        lane,
        place,
      );
  } else if (keys.length > 0) {
    const text = `delete from finding_terms where ctid = any(array(
      select found.ctid from unnest($1::bytea[], $2::smallint[], $3::bytea[]) given(term, lane, place) cross join lateral
      (select ctid from finding_terms where term = given.term and lane = given.lane and place = given.place offset 0) found))`;
    await run(
      tx,
      text,
      ...(['term', 'lane', 'place'] as const).map((column) => keys.map((key) => key[column])),
    );
  }
}
