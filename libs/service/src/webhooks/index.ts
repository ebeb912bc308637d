// Sending Standard Webhooks: signing, the address guard, one attempt, and the retry schedule. Nothing here depends on Nest.

export { AddressGuard, hostOf } from './address-guard.js';
export { parseAllowList, type AllowList } from './allow-list.js';
export { WebhookEndpoint, type Attempt } from './endpoint.js';
export { afterFailure, DEFAULT_RETRY_SECONDS, pauseAfter, type Retry } from './retry-schedule.js';
export { newSecrets, overlapping, rotated, signedHeaders, type Secrets } from './secrets.js';
