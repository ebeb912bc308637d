import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { MetaController } from './meta.controller.js';

@Module({ imports: [DiscoveryModule], controllers: [MetaController] })
export class MetaModule {}
