import { Module } from '@nestjs/common';
import { RequestsModule } from '../requests/index.js';
import { Erasures } from './erasures.js';
import { Outbox } from './outbox.js';

@Module({ imports: [RequestsModule], providers: [Outbox, Erasures], exports: [Outbox, Erasures] })
export class CoopModule {}
