import { Module } from '@nestjs/common';
import { AccessModule } from '../../access/index.js';
import { FeedController } from './feed.controller.js';
import { Feed } from './feed.js';
import { WakeFeedHandler } from './log-advanced.handler.js';
import { Mirrors } from './mirrors.js';
import { ReceiversController } from './receivers.controller.js';
import { Receivers } from './receivers.js';

@Module({
  imports: [AccessModule],
  controllers: [FeedController, ReceiversController],
  providers: [Feed, Mirrors, Receivers, WakeFeedHandler],
  exports: [Feed, Receivers],
})
export class FeedModule {}
