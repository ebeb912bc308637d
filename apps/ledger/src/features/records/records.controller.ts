import { Controller, Req } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import {
  Affected,
  ChainAnswer,
  ImpactQuery,
  LoggedRecord,
  pageOf,
  RecordPageQuery,
  StatusOptions,
  type Page,
} from '#api';
import { Closed, ConcurrencyLimit, PathId, queryOf, Route, type Request } from '#service';
import { FindRecord } from './find-record.query.js';
import { GetChain } from './get-chain.query.js';
import { GetImpact } from './get-impact.query.js';
import { SearchRecords } from './search-records.query.js';

const read = { method: 'GET', role: 'reader', servedBy: 'audit' } as const;

@Controller()
export class RecordsController {
  private readonly searches = new ConcurrencyLimit(64, 'searches');

  constructor(private readonly queries: QueryBus) {}

  @Route({
    ...read,
    path: 'v1/records',
    summary: 'Search records',
    query: RecordPageQuery,
    answers: [[200, pageOf(LoggedRecord)]],
  })
  search(@Req() request: Request, @Closed() signal: AbortSignal): Promise<Page<LoggedRecord>> {
    return this.searches.hold(() =>
      this.queries.execute(new SearchRecords(queryOf(request, RecordPageQuery), request.caller, signal)),
    );
  }

  @Route({
    ...read,
    path: 'v1/records/:id',
    summary: 'One record, by id or digest, with its proof',
    answers: [[200, LoggedRecord]],
  })
  find(@PathId() id: string, @Req() request: Request): Promise<LoggedRecord> {
    return this.queries.execute(new FindRecord(id, request.caller));
  }

  @Route({
    ...read,
    path: 'v1/chains/:id',
    servedBy: 'status',
    summary: "A Mandate's chain, its Decision, their parties' keys and its status",
    query: StatusOptions,
    answers: [[200, ChainAnswer]],
  })
  chain(@PathId() id: string, @Req() request: Request): Promise<ChainAnswer> {
    return this.queries.execute(new GetChain(id, queryOf(request, StatusOptions), request.caller));
  }

  @Route({
    ...read,
    path: 'v1/impact',
    summary: 'What revoking an object or a party would cut off',
    query: ImpactQuery,
    answers: [[200, pageOf(Affected)]],
  })
  impact(@Req() request: Request, @Closed() signal: AbortSignal): Promise<Page<Affected>> {
    return this.searches.hold(() =>
      this.queries.execute(new GetImpact(queryOf(request, ImpactQuery), request.caller, signal)),
    );
  }
}
