import { Controller, Inject, Req } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import type { Logger } from 'pino';
import { Hold, HoldQuery, HoldRelease, HoldRequest, pageOf, PlacedHold, type Page } from '#api';
import { bodyOf, LOGGER, PathId, queryOf, Route, type Request } from '#service';
import { privacyCaller } from '../privacy-caller.js';
import { HoldStore } from './hold-store.js';
import { PlaceHold } from './place-hold.command.js';

@Controller()
export class HoldsController {
  constructor(
    private readonly commands: CommandBus,
    private readonly holds: HoldStore,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  @Route({
    method: 'POST',
    path: 'v1/holds',
    role: 'privacy',
    servedBy: 'ingest',
    summary: 'Place a legal hold, which keeps what it covers from being erased',
    body: HoldRequest,
    answers: [[201, PlacedHold]],
  })
  async add(@Req() request: Request): Promise<PlacedHold> {
    const by = privacyCaller(request);
    const hold = await this.commands.execute(new PlaceHold(await bodyOf(request, HoldRequest), by));
    this.logger.info({ hold: hold.id, by }, 'hold placed');
    return hold;
  }

  @Route({
    method: 'GET',
    path: 'v1/holds',
    role: 'privacy',
    summary: 'List legal holds, oldest first',
    query: HoldQuery,
    answers: [[200, pageOf(Hold)]],
  })
  list(@Req() request: Request): Promise<Page<Hold>> {
    privacyCaller(request);
    return this.holds.page(queryOf(request, HoldQuery));
  }

  @Route({
    method: 'POST',
    path: 'v1/holds/:id/release',
    role: 'privacy',
    servedBy: 'ingest',
    summary: 'Release a legal hold',
    body: HoldRelease,
    answers: [[200, Hold]],
  })
  async release(@PathId() id: string, @Req() request: Request): Promise<Hold> {
    const by = privacyCaller(request);
    const hold = await this.holds.release(id, (await bodyOf(request, HoldRelease)).reason, by);
    this.logger.info({ hold: hold.id, by }, 'hold released');
    return hold;
  }
}
