import { Module } from '@nestjs/common';
import { WitnessModule } from '../witness/witnesses.js';
import { GetTileHandler } from './tile.query.js';
import { TransparencyController } from './transparency.controller.js';

@Module({ imports: [WitnessModule], controllers: [TransparencyController], providers: [GetTileHandler] })
export class TransparencyModule {}
