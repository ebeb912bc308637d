import { Module } from '@nestjs/common';
import { FeedModule } from '../feed/feed.module.js';
import { KafkaModule } from '../kafka/kafka.module.js';
import { HealthController } from './health.controller.js';
import { Metrics } from './metrics.js';
import { GetReadinessHandler } from './readiness.query.js';

@Module({
  imports: [FeedModule, KafkaModule],
  controllers: [HealthController],
  providers: [Metrics, GetReadinessHandler],
})
export class HealthModule {}
