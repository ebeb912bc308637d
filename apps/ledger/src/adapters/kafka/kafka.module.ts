import { Module } from '@nestjs/common';
import { FeedModule } from '../../features/feed/index.js';
import { FeedPublisher } from './feed-publisher.js';
import { RecordConsumer } from './record-consumer.js';

@Module({
  imports: [FeedModule],
  providers: [FeedPublisher, RecordConsumer],
  exports: [FeedPublisher, RecordConsumer],
})
export class KafkaModule {}
