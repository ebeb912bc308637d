import { Module } from '@nestjs/common';
import { SignInModule } from '../../access/index.js';
import { BudgetsModule } from '../../features/budgets/index.js';
import { ErasureModule } from '../../features/erasure/index.js';
import { FeedModule } from '../../features/feed/index.js';
import { FindingsModule } from '../../features/findings/index.js';
import { WebhooksModule } from '../../features/webhooks/index.js';
import { KafkaModule } from '../kafka/index.js';
import { MetricsController } from './metrics.controller.js';
import { Metrics } from './metrics.js';

@Module({
  imports: [
    BudgetsModule,
    ErasureModule,
    FeedModule,
    FindingsModule,
    KafkaModule,
    SignInModule,
    WebhooksModule,
  ],
  controllers: [MetricsController],
  providers: [Metrics],
})
export class MetricsModule {}
