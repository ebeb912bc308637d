import { Module } from '@nestjs/common';
import { apiDescription } from '#service';
import { DiscoveryController } from './discovery.controller.js';

@Module({ controllers: [DiscoveryController, apiDescription('HACP Ledger')] })
export class DiscoveryModule {}
