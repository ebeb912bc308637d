import { Module } from '@nestjs/common';
import { People, PeopleModule } from '../people/index.js';
import { SETTINGS } from '../settings.js';
import { CHANNELS, openChannels } from './channels.js';
import { Notifications } from './notifications.js';

@Module({
  imports: [PeopleModule],
  providers: [{ provide: CHANNELS, inject: [SETTINGS, People], useFactory: openChannels }, Notifications],
  exports: [Notifications],
})
export class NotifyModule {}
