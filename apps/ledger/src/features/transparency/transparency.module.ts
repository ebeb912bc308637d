import { Module } from '@nestjs/common';
import { GetTileHandler } from './tile.query.js';
import { TransparencyController } from './transparency.controller.js';
import { WitnessModule } from './witnesses.js';

@Module({ imports: [WitnessModule], controllers: [TransparencyController], providers: [GetTileHandler] })
export class TransparencyModule {}
