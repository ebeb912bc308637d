import type { FindingItem, FindingPageQuery } from '#api';
import { isInPeriod } from '#rules';
import { yieldToRequests } from '#scheduling';
import { PAGE_BYTES } from '#service';
import { slices } from '#sql';
import { Reader } from '../../access/index.js';
import {
  comparePlaces,
  lookupKey,
  placeAfter,
  readModelsReplaced,
  type Place,
  type Snapshot,
} from '../../core/index.js';
import { servable } from './erased-items.js';
import { PartyView, type Viewer } from './party-view.js';
import {
  ANY_TERM,
  cursorOf,
  findingIdOf,
  INDEXED_FILTERS,
  openAmong,
  parseRow,
  placeOfCursor,
  termOf,
  type ParsedRow,
} from './stored-finding.js';

/** Few, since an item about a total can be large. */
const ROWS_AT_ONCE = 64;
const END = placeAfter(2 ** 48 - 1);

/** Finds the items that match a query and that one reader may see. */
export class FindingReader {
  /** An item must be filed under all of these. */
  private readonly required: string[];

  constructor(
    private readonly snapshot: Snapshot,
    private readonly query: FindingPageQuery,
    private readonly viewer?: Viewer,
    private readonly signal?: AbortSignal,
  ) {
    this.required = INDEXED_FILTERS.flatMap((filter) => {
      const value = query[filter];
      return value === undefined ? [] : [termOf(filter, value)];
    });
  }

  /** Up to `limit` items, as far as the log is judged. `isLast` says that no more match up to that size. */
  async page(limit: number): Promise<{ items: FindingItem[]; isLast: boolean; judged: number }> {
    const { snapshot, viewer } = this;
    const parties = viewer?.caller.parties;
    const progress = await snapshot.findings.progress();
    const judged = Math.min(progress.size, snapshot.size);
    const view =
      viewer && parties && new PartyView(await Reader.of(snapshot, parties, this.signal), viewer, this.query);
    const found = new Map<string, FindingItem>();
    let bytes = 0;
    let isLast = true;
    for await (const rows of this.candidates(judged)) {
      const matching = await servable(
        rows.filter((row) => this.matches(row)),
        snapshot,
      );
      for (const row of view ? await view.shown(matching) : matching) {
        isLast = found.size < limit && bytes < PAGE_BYTES;
        if (!isLast) break;
        this.add(this.itemOf(row), found);
        bytes += row.item.length;
      }
      if (!isLast) break;
    }
    // A rebuild meanwhile would have hidden items, and the cursor would then pass them for good.
    const after = await snapshot.findings.progress();
    if (after.generation !== progress.generation || after.size < progress.size) throw readModelsReplaced();
    return { items: [...found.values()], isLast, judged };
  }

  /** For a moment, an open finding and the item that restates it are both listed as open. The later one counts. */
  private add(item: FindingItem, found: Map<string, FindingItem>): void {
    const key = this.query.state ? item.id : item.cursor;
    if (this.query.order !== 'desc') found.delete(key);
    if (!found.has(key)) found.set(key, item);
  }

  private async *candidates(judged: number): AsyncGenerator<ParsedRow[]> {
    const { cursor, order = 'asc', state, severity, actionDigest } = this.query;
    const onlyOpen = state === 'open';
    // An open finding may be replaced by one from a batch that is still being judged, and must not go missing for that.
    let [after, before] = [placeAfter(0), onlyOpen ? END : placeAfter(judged)];
    const from = cursor === undefined ? undefined : placeOfCursor(cursor);
    if (from && order === 'asc') after = from;
    else if (from && comparePlaces(from, before) < 0) before = from;
    if (actionDigest !== undefined) return yield* this.ofAction(actionDigest, after, before);

    const isViolation = severity && severity === 'violation';
    const terms = this.leadingTerms();
    for (; ; await yieldToRequests(this.signal)) {
      const { rows, last } = await this.snapshot.findings.scan({
        terms,
        isViolation,
        onlyOpen,
        after,
        before,
        order,
        limit: ROWS_AT_ONCE,
      });
      yield rows.map(parseRow);
      if (!last) return;
      if (order === 'asc') after = last;
      else before = last;
    }
  }

  /** The terms whose items are read. The other filters are tested on those. */
  private leadingTerms(): string[] {
    const parties = this.viewer?.caller.parties;
    if (parties && this.query.decision === undefined)
      return parties.flatMap((party) =>
        (['principal', 'agent', 'receiver'] as const).map((role) => termOf(role, party)),
      );
    return [this.required[0] ?? ANY_TERM];
  }

  private async *ofAction(digest: string, after: Place, before: Place): AsyncGenerator<ParsedRow[], void> {
    const search = await this.snapshot.search();
    const envelopes = (await search.lookUp('digest', [lookupKey(digest)])).filter(
      ({ kind }) => kind === 'action-envelope',
    );
    const entries = [...envelopes, ...(await search.lookUp('action', [lookupKey(digest)]))];
    const found: ParsedRow[] = [];
    for (const some of slices(
      entries.map(({ idx }) => idx),
      ROWS_AT_ONCE,
    )) {
      const rows = (await this.snapshot.findings.about(some)).map(parseRow);
      for (const row of this.query.state ? openAmong(rows) : rows)
        if (comparePlaces(after, row) < 0 && comparePlaces(row, before) < 0) found.push(row);
      await yieldToRequests(this.signal);
    }
    found.sort(comparePlaces);
    yield* slices(this.query.order === 'desc' ? found.reverse() : found, ROWS_AT_ONCE);
  }

  private matches({ isViolation, terms, finding }: ParsedRow): boolean {
    const { severity } = this.query;
    return (
      (severity === undefined || isViolation === (severity === 'violation')) &&
      isInPeriod(this.query, finding) &&
      this.required.every((term) => terms.includes(term))
    );
  }

  private itemOf(row: ParsedRow): FindingItem {
    const { index, isViolation, logSize, finding } = row;
    const { state, code, recordId, related, message, about, erasure, changedAt } = finding;
    const id = findingIdOf(row, this.snapshot.checkpoint.key.name);
    const severity = isViolation ? 'violation' : 'notice';
    return {
      id,
      state,
      code,
      severity,
      recordId,
      index,
      related,
      message,
      about,
      ...(erasure !== undefined && { erasure }),
      logSize,
      changedAt,
      cursor: cursorOf(row),
    };
  }
}
