export * from './broker.js';
export * from './kafka-feed.js';
