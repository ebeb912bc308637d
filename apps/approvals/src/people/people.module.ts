import { Module } from '@nestjs/common';
import { AuthorityController } from './authority/authority.controller.js';
import { DevicesController } from './devices.controller.js';
import { Enrolments } from './enrolments.js';
import { InviteStore } from './invite-store.js';
import { Invites } from './invites.js';
import { People } from './people.js';
import { Registrars } from './registrars.js';

@Module({
  controllers: [DevicesController, AuthorityController],
  providers: [Enrolments, Invites, InviteStore, People, Registrars],
  exports: [People],
})
export class PeopleModule {}
