import { Module } from '@nestjs/common';
import { FeedController } from './feed.controller.js';
import { Feed } from './feed.js';
import { WakeFeedHandler } from './log-advanced.handler.js';

@Module({ controllers: [FeedController], providers: [Feed, WakeFeedHandler], exports: [Feed] })
export class FeedModule {}
