import { Module } from '@nestjs/common';
import { apiDescription } from '#service';
import { SignInModule } from '../../access/index.js';
import { DiscoveryController } from './discovery.controller.js';

@Module({ imports: [SignInModule], controllers: [DiscoveryController, apiDescription('HACP Ledger')] })
export class DiscoveryModule {}
