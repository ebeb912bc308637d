import { Controller, Req } from '@nestjs/common';
import { CommandBus, QueryBus } from '@nestjs/cqrs';
import { ErasedIds, ErasureReport, ErasureRequest, LoggedRecord, Paging } from '#api';
import { bodyOf, Closed, ConcurrencyLimit, PathId, queryOf, Route, type Request } from '#service';
import { EraseSession } from './erase-session.command.js';
import { Erase } from './erase.command.js';
import { ListErasedIds } from './list-erased-ids.query.js';
import { privacyCaller } from './privacy-caller.js';

@Controller()
export class ErasureController {
  private readonly requests = new ConcurrencyLimit(4, 'erasures');

  constructor(
    private readonly commands: CommandBus,
    private readonly queries: QueryBus,
  ) {}

  @Route({
    method: 'POST',
    path: 'v1/erasures',
    role: 'privacy',
    servedBy: 'ingest',
    summary: 'Erase Decisions that have ended, with everything under them, for good. Or say what would go',
    body: ErasureRequest,
    answers: [[200, ErasureReport]],
  })
  async erase(@Req() request: Request, @Closed() signal: AbortSignal): Promise<ErasureReport> {
    const submitter = privacyCaller(request);
    const body = await bodyOf(request, ErasureRequest);
    return this.requests.hold(() => this.commands.execute(new Erase(body, submitter, signal)));
  }

  // Neither role is limited by party, and whoever has one can ask about any id already.
  @Route({
    method: 'GET',
    path: 'v1/erasures/ids',
    role: 'status',
    orRole: 'feed',
    summary: "Hashes of the erased Decisions' and Mandates' ids",
    query: Paging,
    answers: [[200, ErasedIds]],
  })
  ids(@Req() request: Request, @Closed() signal: AbortSignal): Promise<ErasedIds> {
    return this.queries.execute(new ListErasedIds(queryOf(request, Paging), signal));
  }

  @Route({
    method: 'DELETE',
    path: 'v1/coop/:session',
    role: 'privacy',
    servedBy: 'ingest',
    summary: 'Erase a Co-Op session, for good',
    answers: [[200, LoggedRecord]],
  })
  eraseSession(@PathId() session: string, @Req() request: Request): Promise<LoggedRecord> {
    return this.commands.execute(new EraseSession(session, privacyCaller(request)));
  }
}
