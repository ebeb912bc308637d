import { Module } from '@nestjs/common';
import { GetTileHandler } from './tile.query.js';
import { TransparencyController } from './transparency.controller.js';

@Module({ controllers: [TransparencyController], providers: [GetTileHandler] })
export class TransparencyModule {}
