export { ErasedEvents } from './erased-events.js';
export { entriesBefore } from './progress.js';
export { jsonWithin } from './shorten.js';
export { disableWebhooks } from './store.js';
export { Webhooks } from './webhooks.js';
export { WebhooksModule } from './webhooks.module.js';
