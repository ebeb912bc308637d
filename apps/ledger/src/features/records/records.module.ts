import { Module } from '@nestjs/common';
import { StatusModule } from '../status/index.js';
import { FindRecordHandler } from './find-record.query.js';
import { GetChainHandler } from './get-chain.query.js';
import { GetImpactHandler } from './get-impact.query.js';
import { RecordsController } from './records.controller.js';
import { SearchRecordsHandler } from './search-records.query.js';

@Module({
  imports: [StatusModule],
  controllers: [RecordsController],
  providers: [FindRecordHandler, GetChainHandler, GetImpactHandler, SearchRecordsHandler],
})
export class RecordsModule {}
