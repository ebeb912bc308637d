import { Module } from '@nestjs/common';
import { IngestModule } from '../ingest/index.js';
import { BudgetsController } from './budgets.controller.js';
import { GetUsageHandler } from './get-usage.query.js';
import { ListReviewsHandler } from './list-reviews.query.js';
import { RecordedChains } from './recorded-chains.js';
import { ReservationCounts } from './reservation-counts.js';
import { ReserveHandler } from './reserve.command.js';

@Module({
  imports: [IngestModule],
  controllers: [BudgetsController],
  providers: [RecordedChains, ReservationCounts, ReserveHandler, GetUsageHandler, ListReviewsHandler],
  exports: [ReservationCounts],
})
export class BudgetsModule {}
