export { FeedPublisher } from './feed-publisher.js';
export { FindingsPublisher } from './findings-publisher.js';
export { KafkaModule } from './kafka.module.js';
export { RecordConsumer } from './record-consumer.js';
