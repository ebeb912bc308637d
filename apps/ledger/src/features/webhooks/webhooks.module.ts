import { Module } from '@nestjs/common';
import { AddressGuard } from '#webhooks';
import { CONFIG, type Config } from '../../config/config.js';
import { FeedModule } from '../feed/index.js';
import { FindingsModule } from '../findings/index.js';
import { Dispatcher } from './dispatcher.js';
import { ErasedEvents } from './erased-events.js';
import { Sources } from './sources.js';
import { WebhookStore } from './store.js';
import { WebhooksController } from './webhooks.controller.js';
import { Webhooks } from './webhooks.js';

const guard = {
  provide: AddressGuard,
  inject: [CONFIG],
  useFactory: ({ webhookAllow }: Config) => new AddressGuard(webhookAllow),
};

@Module({
  imports: [FeedModule, FindingsModule],
  controllers: [WebhooksController],
  providers: [guard, Dispatcher, ErasedEvents, Sources, Webhooks, WebhookStore],
  exports: [ErasedEvents, Webhooks],
})
export class WebhooksModule {}
