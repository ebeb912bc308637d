export { FeedModule } from './feed.module.js';
export { Feed, type FeedPart } from './feed.js';
export { Receivers } from './receivers.js';
