import { Module } from '@nestjs/common';
import { FeedModule } from '../../features/feed/index.js';
import { KafkaModule } from '../kafka/index.js';
import { MetricsController } from './metrics.controller.js';
import { Metrics } from './metrics.js';

@Module({ imports: [FeedModule, KafkaModule], controllers: [MetricsController], providers: [Metrics] })
export class MetricsModule {}
