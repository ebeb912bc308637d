import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import type { LoggedRecord, Page, RecordPageQuery } from '#api';
import { fillPage, limitOf, type Caller } from '#service';
import { partiesSearching, Reader } from '../../access/index.js';
import { inClear, Ledger } from '../../core/index.js';

export class SearchRecords extends Query<Page<LoggedRecord>> {
  constructor(
    readonly query: RecordPageQuery,
    readonly caller: Caller,
    readonly signal?: AbortSignal,
  ) {
    super();
  }
}

@QueryHandler(SearchRecords)
export class SearchRecordsHandler implements IQueryHandler<SearchRecords> {
  constructor(private readonly ledger: Ledger) {}

  execute({ query, caller, signal }: SearchRecords): Promise<Page<LoggedRecord>> {
    return this.ledger.read(async ({ snapshot }) => {
      const reader = await Reader.of(snapshot, partiesSearching(caller, query.principal), signal);
      const rows = await reader.first(limitOf(query) + 1, reader.searchFor(query, inClear), query);
      return fillPage(rows, limitOf(query), (some) => reader.records(some));
    });
  }
}
