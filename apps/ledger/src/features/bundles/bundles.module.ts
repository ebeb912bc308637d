import { Module } from '@nestjs/common';
import { CoopModule } from '../coop/index.js';
import { StatusModule } from '../status/index.js';
import { WitnessModule } from '../transparency/index.js';
import { BundlesController } from './bundles.controller.js';
import { ErasedChainCache } from './erased-chain-cache.js';
import { ExportBundleHandler } from './export-bundle.query.js';
import { VerifierController } from './verifier.controller.js';

@Module({
  imports: [CoopModule, StatusModule, WitnessModule],
  controllers: [BundlesController, VerifierController],
  providers: [ErasedChainCache, ExportBundleHandler],
})
export class BundlesModule {}
