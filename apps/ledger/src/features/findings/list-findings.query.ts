import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { FindingPage, FindingPageQuery } from '#api';
import { Refusal } from '#hacp';
import { limitOf, type Caller } from '#service';
import { Ledger } from '../../core/index.js';
import { Sessions } from '../coop/index.js';
import { FindingReader } from './finding-reader.js';
import { cursorAfter } from './findings.js';
import { viewerOf } from './party-view.js';
import { findingsBehind, ProgressWatcher } from './progress-watcher.js';
import { placeOfCursor } from './stored-finding.js';

export class ListFindings extends Query<FindingPage> {
  constructor(
    readonly query: FindingPageQuery,
    readonly caller: Caller,
    readonly signal?: AbortSignal,
  ) {
    super();
  }
}

/** Answers only once every write that was acknowledged before the request is judged, so that "none" can be relied on. */
@QueryHandler(ListFindings)
export class ListFindingsHandler implements IQueryHandler<ListFindings> {
  constructor(
    private readonly ledger: Ledger,
    private readonly watcher: ProgressWatcher,
    private readonly sessions: Sessions,
  ) {}

  async execute({ query, caller, signal }: ListFindings): Promise<FindingPage> {
    const { size } = await this.ledger.read(({ snapshot }) => snapshot);
    const { cursor = '0', order } = query;
    checkCursor(cursor, size);
    await this.watcher.judged(size, signal);

    const viewer = viewerOf(caller, query, this.sessions);
    const page = await this.ledger.read(({ snapshot }) =>
      new FindingReader(snapshot, query, viewer, signal).page(limitOf({ limit: query.limit })),
    );
    if (page.judged < size) throw findingsBehind(page.judged, size);
    const next = page.isLast ? null : (page.items.at(-1)?.cursor ?? null);
    // A later page in descending order has not shown what arrived since the first, so it must not point past that.
    const newest = query.cursor ?? String(page.judged);
    return { items: page.items, next, cursor: order === 'desc' ? newest : cursorAfter(page, cursor) };
  }
}

/** A reader with a cursor from a longer log would otherwise miss findings, silently. */
export function checkCursor(cursor: string, size: number): void {
  if (placeOfCursor(cursor).logSize > size)
    throw new Refusal('BAD_QUERY', `cursor: it lies past the end of this log, which has ${size} entries`);
}
