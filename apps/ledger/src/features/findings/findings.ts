import { Injectable } from '@nestjs/common';
import type { FindingItem, FindingStreamQuery } from '#api';
import { yieldToRequests } from '#scheduling';
import type { Caller } from '#service';
import { Ledger, readModelsReplaced, type Snapshot } from '../../core/index.js';
import { Sessions } from '../coop/index.js';
import { FindingReader } from './finding-reader.js';
import { erasedAmong, servable } from './erased-items.js';
import { itemsAround } from './items-around.js';
import type { FindingCount } from './judge/changes.js';
import { viewerOf } from './party-view.js';
import { findingsBehind, ProgressWatcher } from './progress-watcher.js';
import { cursorOf, openAmong, parseRow, placeOfCursor, toldOf } from './stored-finding.js';

/** A follower gets a page at least this often, so that it can tell a quiet log from a dead connection. */
const HEARTBEAT_MS = 4000;
const PAGE_ITEMS = 256;
const PACE_MS = 2000;

type Counted = Pick<FindingCount, 'code' | 'severity'> & { count: number };

/** The findings, for the parts of the ledger that pass them on. Any replica can read them. */
@Injectable()
export class Findings {
  constructor(
    private readonly ledger: Ledger,
    private readonly watcher: ProgressWatcher,
    private readonly sessions: Sessions,
  ) {}

  /** Pages of the changes after the query's cursor, as they happen, until `until` is aborted. A page may be empty. */
  async *follow(
    query: FindingStreamQuery,
    until: AbortSignal,
    caller?: Caller,
  ): AsyncGenerator<{ items: FindingItem[]; cursor: string }> {
    const signal = AbortSignal.any([until, this.watcher.stopping.signal]);
    for (let { cursor = '0' } = query; !signal.aborted;) {
      const snapshot = await this.ledger.readSigned();
      const page = await new FindingReader(
        snapshot,
        { ...query, cursor },
        caller && viewerOf(caller, query, this.sessions),
        signal,
      )
        .page(PAGE_ITEMS)
        .catch((error: unknown) => {
          if (!signal.aborted) throw error;
        });
      if (!page) return;
      cursor = cursorAfter(page, cursor);
      yield { items: page.items, cursor };
      const { logSize } = placeOfCursor(cursor);
      if (page.isLast) await this.watcher.until(({ changed }) => changed > logSize, HEARTBEAT_MS, signal);
    }
  }

  /**
   * How many violations an erasure of these entries would hide: those about them, and those that they are the evidence
   * for, such as the replay of their nonce under another chain. It waits until all of the snapshot is judged.
   */
  violationsAmong(snapshot: Snapshot, indexes: readonly number[], signal?: AbortSignal): Promise<number> {
    return this.onceJudged(snapshot, signal, async () => {
      const among = new Set(indexes);
      let count = 0;
      for await (const entries of itemsAround(snapshot.findings, indexes, () => yieldToRequests(signal)))
        for (const row of entries.flatMap(([, items]) => openAmong(items)))
          if (row.isViolation && [row.index, ...toldOf(row)].some((index) => among.has(index))) count++;
      return count;
    });
  }

  /** The indexes of the Decisions that cite a Co-Op session, by its digest. It waits for the judge as `violationsAmong` does. */
  citing(snapshot: Snapshot, session: string): Promise<number[]> {
    return this.onceJudged(snapshot, undefined, () => snapshot.findings.citing([session]));
  }

  private async onceJudged<T>(
    snapshot: Snapshot,
    signal: AbortSignal | undefined,
    read: () => Promise<T>,
  ): Promise<T> {
    const judged = await this.watcher.judged(snapshot.size, signal);
    if (judged < snapshot.size) throw findingsBehind(judged, snapshot.size);
    const result = await read();
    // A rebuild meanwhile would have hidden some rows.
    const { generation, size } = await snapshot.findings.progress();
    if (generation !== snapshot.progress.generation || size < judged) throw readModelsReplaced();
    return result;
  }

  /** Resolves once the log is judged up to a size, however long that takes. The items then hold nothing that it erased. */
  async untilJudged(size: number, signal: AbortSignal): Promise<void> {
    const until = AbortSignal.any([signal, this.watcher.stopping.signal]);
    while ((await this.watcher.judged(size, until)) < size) until.throwIfAborted();
  }

  /** Gives the judge a moment to reach a size. A long job calls it between steps, so that alerts do not queue behind all of them. */
  async keepPace(size: number): Promise<void> {
    await this.watcher.judged(size, undefined, PACE_MS);
  }

  /** The cursors of those of these items, read earlier, whose text has been erased since. */
  async erasedSince(
    snapshot: Snapshot,
    items: readonly Pick<FindingItem, 'index' | 'cursor' | 'erasure'>[],
  ): Promise<Set<string>> {
    const withText = items.filter(({ erasure }) => erasure === undefined);
    if (snapshot.erasures.last === 0 || withText.length === 0) return new Set();
    const rows = (await snapshot.findings.at(withText.map(({ cursor }) => placeOfCursor(cursor)))).map(
      parseRow,
    );
    const kept = new Set(await servable(rows, snapshot));
    // A rebuild leaves no row about an erased entry.
    const erased = await erasedAmong(
      withText.map(({ index }) => index),
      snapshot,
    );
    return new Set([
      ...rows.filter((row) => !kept.has(row)).map(cursorOf),
      ...withText.filter(({ index }) => erased.has(index)).map(({ cursor }) => cursor),
    ]);
  }

  /** The log size that is judged, the findings that are open, and how many ever were. */
  async progress(): Promise<{ judged: number; open: Counted[]; opened: Counted[] }> {
    const { size, counts } = await this.watcher.read();
    const counted = (member: 'open' | 'opened') =>
      (JSON.parse(counts) as FindingCount[]).map(({ code, severity, [member]: count }) => ({
        code,
        severity,
        count,
      }));
    return { judged: size, open: counted('open'), opened: counted('opened') };
  }
}

/** Where a reader goes on after a page that began at `cursor`. After a rebuild, the findings may lag that for a while. */
export function cursorAfter(
  { items, isLast, judged }: { items: FindingItem[]; isLast: boolean; judged: number },
  cursor: string,
): string {
  if (!isLast) return items.at(-1)?.cursor ?? cursor;
  return judged >= placeOfCursor(cursor).logSize ? String(judged) : cursor;
}
