import { Module } from '@nestjs/common';
import { FeedController } from './feed.controller.js';
import { Feed } from './feed.js';

@Module({ controllers: [FeedController], providers: [Feed], exports: [Feed] })
export class FeedModule {}
