export { FeedPublisher } from './feed-publisher.js';
export { KafkaModule } from './kafka.module.js';
export { RecordConsumer } from './record-consumer.js';
