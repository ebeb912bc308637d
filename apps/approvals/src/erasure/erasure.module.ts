import { Module } from '@nestjs/common';
import { CoopModule } from '../coop/index.js';
import { PeopleModule } from '../people/index.js';
import { RequestsModule } from '../requests/index.js';
import { ErasedChains } from './erased-chains.js';
import { ForgetController } from './forget.controller.js';
import { Forgetter } from './forgetter.js';

@Module({
  imports: [CoopModule, PeopleModule, RequestsModule],
  controllers: [ForgetController],
  providers: [ErasedChains, Forgetter],
})
export class ErasureModule {}
