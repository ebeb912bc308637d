import { Controller, Inject, Req } from '@nestjs/common';
import type { Logger } from 'pino';
import { FeedPosition, ReceiverList } from '#api';
import { Refusal } from '#hacp';
import { bodyOf, CallerLimit, LOGGER, PathId, Route, type Request } from '#service';
import { MAX_MIRRORS_PER_TOKEN } from './mirrors.js';
import { Receivers } from './receivers.js';

/** Positions are state beside the log, not entries in it, so these routes need no command. */
@Controller()
export class ReceiversController {
  private readonly reports = new CallerLimit(MAX_MIRRORS_PER_TOKEN, 'reports');

  constructor(
    private readonly receivers: Receivers,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  @Route({
    method: 'POST',
    path: 'v1/feed/positions',
    role: 'feed',
    summary: 'Report how much of the feed a mirror holds',
    body: FeedPosition,
    answers: [[204]],
  })
  async report(@Req() request: Request): Promise<void> {
    const { tokenId } = request.caller;
    const position = await bodyOf(request, FeedPosition);
    await this.reports.hold(tokenId, () => this.receivers.report(tokenId, position));
  }

  @Route({
    method: 'GET',
    path: 'v1/receivers',
    role: 'revoker',
    summary: 'The mirrors and their positions, and the feed tokens that report none',
    answers: [[200, ReceiverList]],
  })
  list(): Promise<ReceiverList> {
    return this.receivers.list();
  }

  @Route({
    method: 'DELETE',
    path: 'v1/receivers/:id',
    role: 'revoker',
    summary: 'Forget a mirror that has died',
    answers: [[204]],
  })
  async forget(@PathId() id: string, @Req() { caller }: Request): Promise<void> {
    if (caller.parties)
      throw new Refusal(
        'FORBIDDEN',
        "every party's revocations wait for a mirror, so this needs a token with no party limit",
      );
    await this.receivers.forget(id);
    this.logger.info({ mirror: id, by: caller.tokenId }, 'mirror forgotten');
  }
}
