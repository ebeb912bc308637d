import { EventsHandler, type IEventHandler } from '@nestjs/cqrs';
import { LogAdvanced } from '../../core/index.js';
import { Feed } from './feed.js';

/** Sends a revocation to this replica's followers as soon as it is acknowledged, without waiting for the next poll. */
@EventsHandler(LogAdvanced)
export class WakeFeedHandler implements IEventHandler<LogAdvanced> {
  constructor(private readonly feed: Feed) {}

  handle({ feedCount }: LogAdvanced): void {
    this.feed.noteCount(feedCount);
  }
}
