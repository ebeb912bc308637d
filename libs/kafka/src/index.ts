export { Broker, type KafkaSettings, type Outgoing, type Received, type Subscription } from './broker.js';
export { kafkaFeed, type KafkaFeedOptions } from './kafka-feed.js';
