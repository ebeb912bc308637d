import { Module } from '@nestjs/common';
import { CoopModule } from '../coop/coop.module.js';
import { StatusModule } from '../status/status.module.js';
import { WitnessModule } from '../witness/witnesses.js';
import { AuditController } from './audit.controller.js';
import { ExportBundleHandler } from './export-bundle.query.js';
import { FindRecordHandler } from './find-record.query.js';
import { GetChainHandler } from './get-chain.query.js';
import { GetImpactHandler } from './get-impact.query.js';
import { SearchRecordsHandler } from './search-records.query.js';

@Module({
  imports: [CoopModule, StatusModule, WitnessModule],
  controllers: [AuditController],
  providers: [
    ExportBundleHandler,
    FindRecordHandler,
    GetChainHandler,
    GetImpactHandler,
    SearchRecordsHandler,
  ],
})
export class AuditModule {}
