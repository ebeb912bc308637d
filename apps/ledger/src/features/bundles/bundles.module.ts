import { Module } from '@nestjs/common';
import { CoopModule } from '../coop/index.js';
import { StatusModule } from '../status/index.js';
import { WitnessModule } from '../transparency/index.js';
import { BundlesController } from './bundles.controller.js';
import { ExportBundleHandler } from './export-bundle.query.js';

@Module({
  imports: [CoopModule, StatusModule, WitnessModule],
  controllers: [BundlesController],
  providers: [ExportBundleHandler],
})
export class BundlesModule {}
