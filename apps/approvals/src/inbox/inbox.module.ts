import { Module } from '@nestjs/common';
import { CoopModule } from '../coop/index.js';
import { RequestsModule } from '../requests/index.js';
import { InboxController } from './inbox.controller.js';
import { Inbox } from './inbox.js';
import { Reviewing } from './reviewing.js';
import { Signing } from './signing.js';

@Module({
  imports: [RequestsModule, CoopModule],
  controllers: [InboxController],
  providers: [Inbox, Signing, Reviewing],
})
export class InboxModule {}
