import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { LoggedRecord, Page, RecordPageQuery } from '#client';
import { slices } from '#storage';
import { limitOf, toPage } from '../http/page.js';
import type { Caller } from '../http/route.js';
import { Log } from '../log/log.js';
import { filtersOf, inClear } from './filters.js';
import { Reader } from './reader.js';

/** A page of large records ends early. */
const PAGE_BYTES = 4 * 1024 * 1024;

export class SearchRecords extends Query<Page<LoggedRecord>> {
  constructor(
    readonly query: RecordPageQuery,
    readonly caller: Caller,
  ) {
    super();
  }
}

@QueryHandler(SearchRecords)
export class SearchRecordsHandler implements IQueryHandler<SearchRecords> {
  constructor(private readonly log: Log) {}

  execute({ query, caller }: SearchRecords): Promise<Page<LoggedRecord>> {
    return this.log.read(async ({ snapshot }) => {
      const reader = await Reader.of(snapshot, caller.parties);
      const rows = await reader.first(limitOf(query) + 1, [...filtersOf(query), inClear], query);
      const items: LoggedRecord[] = [];
      let bytes = 0;
      for (const some of slices(rows.slice(0, limitOf(query)), 32)) {
        const records = await reader.records(some);
        items.push(...records);
        if ((bytes += JSON.stringify(records).length) > PAGE_BYTES) break;
      }
      return { items, next: toPage(rows, items.length, ({ idx }) => idx).next };
    });
  }
}
