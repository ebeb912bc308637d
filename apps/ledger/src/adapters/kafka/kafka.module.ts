import { Module } from '@nestjs/common';
import { FeedModule } from '../../features/feed/index.js';
import { FindingsModule } from '../../features/findings/index.js';
import { FeedPublisher } from './feed-publisher.js';
import { FindingsPublisher } from './findings-publisher.js';
import { RecordConsumer } from './record-consumer.js';

@Module({
  imports: [FeedModule, FindingsModule],
  providers: [FeedPublisher, FindingsPublisher, RecordConsumer],
  exports: [FeedPublisher, FindingsPublisher, RecordConsumer],
})
export class KafkaModule {}
