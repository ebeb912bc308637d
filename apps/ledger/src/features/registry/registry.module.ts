import { Module } from '@nestjs/common';
import { AccessModule, SignInModule } from '../../access/index.js';
import { AdministerHandler } from './administer.command.js';
import { CompromiseKeyHandler } from './compromise-key.command.js';
import { GetKeyHandler } from './get-key.query.js';
import { ListKeysHandler } from './list-keys.query.js';
import { OffboardHandler } from './offboard.command.js';
import { Offboarded } from './offboarded.js';
import { ReportOperatorEntryHandler } from './operator-entry-logged.event.js';
import { RegisterKeyHandler } from './register-key.command.js';
import { RegistryController } from './registry.controller.js';
import { RotateKeyHandler } from './rotate-key.command.js';
import { StolenKeys } from './stolen-keys.js';

@Module({
  imports: [AccessModule, SignInModule],
  controllers: [RegistryController],
  providers: [
    AdministerHandler,
    RegisterKeyHandler,
    CompromiseKeyHandler,
    RotateKeyHandler,
    OffboardHandler,
    GetKeyHandler,
    ListKeysHandler,
    ReportOperatorEntryHandler,
    Offboarded,
    StolenKeys,
  ],
})
export class RegistryModule {}
