import { earliestFirst } from '#kinds';
import { cutoffsOf, unique, type Chain, type Cutoff, type CutoffsAt, type FeedItem } from '#rules';
import { run, selectIn } from '#sql';
import type { LookupKey, ReadModels, ReadModelTables } from '#storage';
import { readModelsDamaged } from '../format/damage.js';
import { readFeedItemsOf } from './feed-items.js';
import { keyText, lookupKey, lookupText } from './lookup-key.js';

type Row = ReadModelTables['erased_ids'];

/** What is known of an erased Decision or Mandate, or of a Decision whose erasure has begun. */
export interface ErasedId {
  /** Its own entry, and its Decision's. */
  index: number;
  decision: number;
  isErased: boolean;
  /** The entry that erased it or, until then, the one that closed it. */
  erasure: number;
  /** The first erasure that names its Decision. */
  closedBy: number;
}

/**
 * Reads what erasures have left in the core projection. It takes no notice of a view's size: an erasure removes rows
 * at once, so an older view must see it too.
 */
export class ErasureIndex {
  constructor(
    private readonly db: ReadModels,
    /** The index of the view's last `erasure` entry, or 0 if it has none. It costs no query. */
    readonly last: number,
  ) {}

  /** The view's `erasure` entries from an index on, in log order. */
  async indexes(from = 0): Promise<number[]> {
    if (this.last === 0 || this.last < from) return [];
    const text = 'select distinct idx from erased_ids where idx >= $1 and idx <= $2 order by idx';
    return (await run<Row>(this.db, text, from, this.last)).rows.map(({ idx }) => idx);
  }

  async ofIds(ids: readonly string[]): Promise<Map<string, ErasedId>> {
    const rows = await this.rowsOf(ids);
    const closings = await this.closingsOf(unique([...rows.values()].map(({ decision }) => decision)));
    const closedBy = new Map(closings.reverse().map(({ decision, idx }) => [decision, idx]));
    return new Map(
      [...rows].map(([id, { entry: index, decision, idx: erasure, cutoffs }]) => [
        id,
        { index, decision, isErased: cutoffs !== null, erasure, closedBy: closedBy.get(decision) ?? erasure },
      ]),
    );
  }

  /** The closed Decisions, by log index, that have these ids or had Mandates with them. */
  async decisionsOf(ids: readonly LookupKey[]): Promise<number[]> {
    const text = (list: string) => `select distinct decision from erased_ids where id in ${list}`;
    return (await selectIn<Row>(this.db, text, ids)).map(({ decision }) => decision);
  }

  /** The Decisions that are closed and not erased yet, each with the entry that closed it. */
  async unfinished(): Promise<{ decision: number; erasure: number }[]> {
    if (this.last === 0) return [];
    const text = `select decision, min(idx) as erasure from erased_ids
      where cutoffs is null and exists (select 1 from links where links.idx = erased_ids.decision) group by decision order by 2, 1`;
    return (await run<{ decision: number; erasure: number }>(this.db, text)).rows;
  }

  /**
   * Gives the cutoffs of each chain, earliest first, by the id that it was walked from. An erased link is missing from
   * its chain, and the cutoffs that were kept for it stand in for it.
   */
  async cutoffsOfChains(
    chains: ReadonlyMap<string, Chain>,
    cutoffsAt: CutoffsAt,
  ): Promise<(id: string) => Cutoff[]> {
    // The id itself is looked up too, since a whole chain may have been erased while it was being walked.
    const gapsOf = (id: string, { missing }: Chain) => (missing.length > 0 ? unique([id, ...missing]) : []);
    const kept = await this.keptCutoffs(
      this.last === 0 ? [] : [...chains].flatMap((each) => gapsOf(...each)),
    );
    return (id) => {
      const chain = chains.get(id);
      if (!chain) throw new RangeError('that chain was not loaded');
      const own = cutoffsOf(chain, cutoffsAt);
      return kept.size === 0
        ? own
        : earliestFirst([...own, ...gapsOf(id, chain).flatMap((gap) => kept.get(gap) ?? [])]);
    };
  }

  private async keptCutoffs(ids: readonly string[]): Promise<Map<string, FeedItem[]>> {
    const kept = [...(await this.rowsOf(ids))].map(([id, { cutoffs }]) => ({
      id,
      indexes: JSON.parse(cutoffs ?? '[]') as number[],
    }));
    const items = await readFeedItemsOf(this.db, unique(kept.flatMap(({ indexes }) => indexes)));
    const itemAt = (index: number): FeedItem => {
      const item = items.get(index);
      if (item) return JSON.parse(item) as FeedItem;
      throw readModelsDamaged(`lack the feed item of entry ${index}`);
    };
    return new Map(kept.map(({ id, indexes }) => [id, indexes.map(itemAt)]));
  }

  /** A row for each erasure that names one of these Decisions, in log order. */
  async closingsOf(decisions: readonly number[]): Promise<Row[]> {
    const text = (list: string) => `select * from erased_ids where cutoffs is null and decision in ${list}`;
    const rows = this.last === 0 ? [] : await selectIn<Row>(this.db, text, decisions);
    return rows.sort((a, b) => a.idx - b.idx);
  }

  /** For each id, the row that erased it or else the first that closed it. */
  private async rowsOf(ids: readonly string[]): Promise<Map<string, Row>> {
    if (this.last === 0) return new Map();
    const text = (list: string) => `select * from erased_ids where id in ${list}`;
    const rows = await selectIn<Row>(this.db, text, unique(ids).map(lookupKey));
    rows.sort((a, b) => Number(a.cutoffs !== null) - Number(b.cutoffs !== null) || b.idx - a.idx);
    const byKey = new Map(rows.map((row) => [keyText(row.id), row]));
    return new Map(ids.flatMap((id) => [byKey.get(lookupText(id)) ?? []].flat().map((row) => [id, row])));
  }
}

/** The erasure of each of these entries that is erased. */
export async function readErased(db: ReadModels, indexes: readonly number[]): Promise<Map<number, number>> {
  const text = (list: string) =>
    `select idx, erasure from entries where erasure is not null and idx in ${list}`;
  const rows = await selectIn<{ idx: number; erasure: number }>(db, text, indexes);
  return new Map(rows.map(({ idx, erasure }) => [idx, erasure]));
}
