import { Module } from '@nestjs/common';
import { AdministerHandler } from './administer.command.js';
import { ListKeysHandler } from './list-keys.query.js';
import { RegistryController } from './registry.controller.js';

@Module({ controllers: [RegistryController], providers: [AdministerHandler, ListKeysHandler] })
export class RegistryModule {}
