import { Module } from '@nestjs/common';
import { KafkaModule } from '../kafka/index.js';
import { HealthController } from './health.controller.js';
import { GetReadinessHandler } from './readiness.query.js';

@Module({
  imports: [KafkaModule],
  controllers: [HealthController],
  providers: [GetReadinessHandler],
})
export class HealthModule {}
