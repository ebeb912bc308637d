import { Module } from '@nestjs/common';
import { AdministerHandler } from './administer.command.js';
import { CompromiseKeyHandler } from './compromise-key.command.js';
import { GetKeyHandler } from './get-key.query.js';
import { ListKeysHandler } from './list-keys.query.js';
import { ReportOperatorEntryHandler } from './operator-entry-logged.event.js';
import { RegisterKeyHandler } from './register-key.command.js';
import { RegistryController } from './registry.controller.js';
import { StolenKeys } from './stolen-keys.js';

@Module({
  controllers: [RegistryController],
  providers: [
    AdministerHandler,
    RegisterKeyHandler,
    CompromiseKeyHandler,
    GetKeyHandler,
    ListKeysHandler,
    ReportOperatorEntryHandler,
    StolenKeys,
  ],
})
export class RegistryModule {}
